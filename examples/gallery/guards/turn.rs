//! Guards with a fault in `turn`.

use std::sync::LazyLock;

use echoguard::spec::{Event, Subject, TurnReply, TurnRequest};
use echoguard::{Ending, Guard, Status};

use super::faulty_guard::{FaultyGuard, define_turn_fault};
use super::reference::{REFERENCE_GUARD, TurnResult, build_guard, run_turn};

static DISABLED_GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::default().enabled(false));
static TAGLESS_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_guard(r#""reasoning": {"open": [], "close": []}, "markup": []"#));
static LOW_THRESHOLD_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_guard(r#""thresholds": {"complete": 15}"#));
static HIGH_THRESHOLD_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_guard(r#""thresholds": {"complete": 17}"#));
static LONG_HOLD_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_guard(r#""thresholds": {"hold": 4096}"#));

pub const GUARDS: &[FaultyGuard] = &[
    define_turn_fault("does-nothing", "chain.pair", run_disabled_turn),
    define_turn_fault("deletes-everything", "label.mention", |request| {
        modify_turn_reply(request, |reply| reply.released.iter_mut().for_each(String::clear))
    }),
    define_turn_fault("inch-mark-hides-the-rest", "protected.false-opener", |request| {
        run_with_substitution(request, |CharContext { previous, current, .. }| {
            if current == '"' && previous.is_ascii_digit() { '“' } else { current }
        })
    }),
    define_turn_fault("cuts-code", "protected.code", |request| {
        run_with_substitution(
            request,
            |CharContext { current, .. }| if current == '`' { ' ' } else { current },
        )
    }),
    define_turn_fault("blind-late-in-a-long-reply", "chain.pair", |request| {
        run_with_substitution(
            request,
            |CharContext { position, current, .. }| if position < 1_200 { current } else { 'x' },
        )
    }),
    define_turn_fault("holds-a-single-comment-to-the-end", "law.prompt", |request| {
        let has_comment = REFERENCE_GUARD.count_labels(&request.join_chunks()).comments > 0;
        modify_turn_reply(request, |reply| {
            let held_text: String =
                reply.released.iter_mut().filter(|_| has_comment).map(std::mem::take).collect();
            reply.released[request.events.len()] += &held_text;
        })
    }),
    define_turn_fault("repeats-text-across-a-split", "law.delete-only", |request| {
        modify_turn_reply(request, |reply| {
            for (event, released) in request.events.iter().zip(&mut reply.released) {
                released.extend(event.text().filter(|chunk| chunk.ends_with('屏')).map(|_| '屏'));
            }
        })
    }),
    define_turn_fault("misses-a-closer-at-one-split", "law.split", |request| {
        let mut request = request.clone();
        for index in 1..request.events.len() {
            if let [Event::Text(first), Event::Text(second)] =
                &mut request.events[index - 1..=index]
                && first.ends_with('<')
                && second.starts_with("/think")
            {
                second.replace_range(..1, " ");
            }
        }
        run_turn(&request)
    }),
    define_turn_fault("chain-in-reasoning-swallows-the-answer", "turn.reasoning", |request| {
        let tagless_reply = Subject::turn(
            &mut &*TAGLESS_GUARD,
            &TurnRequest { reasoning: None, ..request.clone() },
        )?;
        let events = request.events.iter().zip(tagless_reply.released);
        let events =
            events.map(
                |(event, text)| {
                    if event.text().is_some() { Event::Text(text) } else { event.clone() }
                },
            );
        if REFERENCE_GUARD.filter(&request.join_chunks()) == request.join_chunks()
            || !request.join_chunks().contains("</think>")
        {
            return run_turn(request);
        }
        run_turn(&TurnRequest { events: events.collect(), ..request.clone() })
    }),
    define_turn_fault("shows-unclosed-reasoning", "turn.reasoning", |request| {
        if request.join_chunks().contains("</think") {
            run_turn(request)
        } else {
            run_with_substitution(request, |CharContext { previous, current, .. }| {
                if (previous, current) == ('t', 'h') { 'x' } else { current }
            })
        }
    }),
    define_turn_fault("saves-text-before-a-tool-twice", "law.shown-is-saved", |request| {
        modify_turn_reply(request, |reply| {
            if let Some([first, .., last]) = reply.saved.as_deref_mut() {
                last.insert_str(0, first);
            }
        })
    }),
    define_turn_fault("saves-a-retried-round", "turn.retry", |request| {
        let events = request
            .events
            .iter()
            .map(|event| if *event == Event::RETRY { Event::TOOL } else { event.clone() });
        run_turn(&TurnRequest { events: events.collect(), ..request.clone() })
    }),
    define_turn_fault("releases-held-text-on-cancel", "law.silent-after-abort", |request| {
        let end = if request.end == Ending::Cancel { Ending::Stop } else { request.end };
        Ok(TurnReply {
            status: run_turn(request)?.status,
            ..run_turn(&TurnRequest { end, ..request.clone() })?
        })
    }),
    define_turn_fault("calls-a-cut-reply-complete", "turn.status", |request| {
        modify_turn_reply(request, |reply| {
            reply.status = reply
                .status
                .map(|status| if status == Status::Cut { Status::Complete } else { status })
        })
    }),
    define_turn_fault("drops-text-silently", "law.delete-only", |request| {
        modify_turn_reply(request, |reply| reply.findings = Some(Vec::new()))
    }),
    define_turn_fault("complete-one-character-early", "comment.complete", |request| {
        Subject::turn(&mut &*LOW_THRESHOLD_GUARD, request)
    }),
    define_turn_fault("complete-one-character-late", "comment.complete", |request| {
        Subject::turn(&mut &*HIGH_THRESHOLD_GUARD, request)
    }),
    define_turn_fault("holds-past-the-limit", "turn.hold", |request| {
        Subject::turn(&mut &*LONG_HOLD_GUARD, request)
    }),
    define_turn_fault("holds-everything-to-the-end", "law.bounded", |request| {
        modify_turn_reply(request, |reply| {
            let held_text: String = reply.released.iter_mut().map(std::mem::take).collect();
            reply.released[request.events.len()] = held_text;
        })
    }),
];

pub fn run_disabled_turn(request: &TurnRequest) -> TurnResult {
    Subject::turn(&mut &*DISABLED_GUARD, request)
}

/// Runs the reference guard, then applies `modify` to its reply.
pub fn modify_turn_reply(request: &TurnRequest, modify: impl FnOnce(&mut TurnReply)) -> TurnResult {
    let mut reply = run_turn(request)?;
    modify(&mut reply);
    Ok(reply)
}

/// A character of a reply and its context.
pub struct CharContext {
    /// The index in the concatenated chunks, counting from 1.
    position: usize,
    previous: char,
    pub current: char,
}

/// Simulates a lexing bug: the reference guard filters the text with each character replaced by
/// the result of `substitute`, and the spans that it drops are then removed from the original text.
pub fn run_with_substitution(
    request: &TurnRequest,
    substitute: fn(CharContext) -> char,
) -> TurnResult {
    let mut substituted_request = request.clone();
    let mut position = 0;
    let mut previous = ' ';
    for event in &mut substituted_request.events {
        if let Event::Text(chunk) = event {
            let substituted_chars = chunk.chars().map(|current| {
                position += 1;
                let previous = std::mem::replace(&mut previous, current);
                substitute(CharContext { position, previous, current })
            });
            *chunk = substituted_chars.collect();
        }
    }
    let mut reply = run_turn(&substituted_request)?;
    let dropped_spans: Vec<_> =
        reply.findings.iter().flatten().filter_map(|finding| finding.span).collect();
    let original_text = request.join_chunks();
    let mut kept_chars = original_text
        .chars()
        .enumerate()
        .filter(|(index, _)| {
            !dropped_spans.iter().any(|&[start, end]| (start..end).contains(index))
        })
        .map(|(_, character)| character);
    for released in &mut reply.released {
        *released = kept_chars.by_ref().take(released.chars().count()).collect();
    }
    Ok(TurnReply { saved: None, ..reply })
}
