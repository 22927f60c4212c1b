use super::*;

/// One character of each class that the rules distinguish, and whole names to reach deep states.
const PIECES: [&str; 30] = [
    "屏幕搭话",
    "Screen comment",
    "屏幕画面",
    "好",
    "s",
    "7",
    " ",
    "\n",
    "\r",
    "。",
    ".",
    "~",
    ":",
    "：",
    "/",
    "*",
    "-",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "“",
    "”",
    "\"",
    "`",
    "\\",
    "^",
    "\u{200b}",
];

type Outputs = Vec<(usize, StepOutput)>;

fn create_lexer(max_capacity: usize) -> Arc<Lexer> {
    Arc::new(Lexer::with_max_capacity(&Profile::default(), max_capacity))
}

fn lex_uncached(lexicon: &Lexicon, mode: Mode, text: &str) -> Outputs {
    let mut state = LexerState::new(mode);
    let mut outputs = Vec::new();
    for symbol in text.chars().map(|c| lexicon.get_symbol(c)).chain([Symbol::END]) {
        state = state.compute_next_state(symbol, lexicon);
        outputs.push((outputs.len(), state.output));
    }
    outputs.retain(|(_, output)| *output != StepOutput::default());
    outputs
}

fn lex_cached(mut cursor: Cursor, mut text: &str) -> Outputs {
    let (mut position, mut outputs) = (0, Vec::new());
    loop {
        let (_, rest) = cursor.skip_plain_text(text, |_, c| {
            assert_ne!(c, '<', "skipped the start of a tag in {text:?}");
            position += 1;
        });
        let Some(c) = rest.chars().next() else { break };
        outputs.push((position, cursor.consume_char(c)));
        (position, text) = (position + 1, &rest[c.len_utf8()..]);
    }
    outputs.push((position, cursor.peek_end()));
    outputs.retain(|(_, output)| *output != StepOutput::default());
    outputs
}

fn generate_random_text(seed: u64, piece_count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..piece_count).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn is_cached(lexer: &Arc<Lexer>, text: &str) -> bool {
    lexer.start_stream().skip_plain_text(text, |_, _| ()).1.is_empty()
}

#[test]
fn matches_uncached_rules_on_every_short_text() {
    // The small table is replaced often, and its quota sends many cursors to private tables.
    for lexer in [create_lexer(MAX_CAPACITY), create_lexer(41)] {
        for number in 0..PIECES.len().pow(3) {
            let get_piece = |digit: u32| PIECES[number / PIECES.len().pow(digit) % PIECES.len()];
            let text = [get_piece(2), get_piece(1), get_piece(0), get_piece(2), "好"].concat();
            let cursors = [lexer.start_stream(), lexer.start_whole_text()];
            for (cursor, mode) in cursors.into_iter().zip(INITIAL_MODES) {
                let expected = lex_uncached(&lexer.lexicon, mode, &text);
                assert_eq!(lex_cached(cursor, &text), expected, "{text:?}");
            }
        }
    }
}

#[test]
fn matches_uncached_rules_while_threads_replace_the_table() {
    let lexer = &create_lexer(201);
    std::thread::scope(|scope| {
        for thread_index in 0..4 {
            scope.spawn(move || {
                for seed in (0..400).skip(thread_index).step_by(4) {
                    let text = generate_random_text(seed, 200);
                    let expected = lex_uncached(&lexer.lexicon, Mode::Idle, &text);
                    assert_eq!(lex_cached(lexer.start_stream(), &text), expected, "{text:?}");
                }
            });
        }
    });
}

const ORDINARY_TEXT: &str = "Hello, 世界。“Yes”\n";

#[test]
fn caches_transitions_on_first_use() {
    let lexer = create_lexer(MAX_CAPACITY);
    assert!(!is_cached(&lexer, ORDINARY_TEXT));
    let text = format!("{ORDINARY_TEXT}<");
    lex_cached(lexer.start_stream(), &text);
    assert_eq!(lexer.start_stream().skip_plain_text(&text, |_, _| ()).1, "<");
}

#[test]
fn keeps_cached_transitions_after_one_input_with_many_states() {
    let lexer = create_lexer(MAX_CAPACITY);
    lex_cached(lexer.start_stream(), ORDINARY_TEXT);
    lex_cached(lexer.start_stream(), &generate_random_text(1, 200_000));
    assert!(is_cached(&lexer, ORDINARY_TEXT));
}

#[test]
fn caches_new_text_after_the_table_overflows() {
    let lexer = create_lexer(MAX_CAPACITY);
    let first_table = Arc::clone(&lexer.lock_shared_table());
    for seed in 0..3 * QUOTA_DIVISOR as u64 {
        lex_cached(lexer.start_stream(), &generate_random_text(seed, 2_000));
    }
    assert!(!Arc::ptr_eq(&first_table, &lexer.lock_shared_table()));
    // The first pass may itself fill the table.
    lex_cached(lexer.start_stream(), ORDINARY_TEXT);
    lex_cached(lexer.start_stream(), ORDINARY_TEXT);
    assert!(is_cached(&lexer, ORDINARY_TEXT));
}

#[test]
fn ignores_pairs_before_the_first_name() {
    let lexer = create_lexer(MAX_CAPACITY);
    let compute_state = |text: &str| {
        let mut cursor = lexer.start_stream();
        text.chars().for_each(|c| _ = cursor.consume_char(c));
        *cursor.get_state()
    };
    assert_eq!(compute_state("好(好好。*好"), compute_state("好好好。*好"));
    assert_eq!(compute_state("*好好"), compute_state("*好)好"));
}
