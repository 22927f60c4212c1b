//! The validity rules. Each compares a view with its history, so that a defect which the history already
//! has is not attributed to the view.

use std::collections::HashMap;

use super::outline::{Author, Block, Outline};

pub struct Rule {
    /// Completes the sentence "the view adds …".
    pub defect: &'static str,
    /// The number of defects in `messages`, which are `history` or a view of it.
    pub count_defects: fn(messages: &[Outline<'_>], history: &[Outline<'_>]) -> usize,
}

/// The rules of every format.
pub const COMMON_RULES: &[Rule] = &[
    Rule {
        defect: "a message or a part in another format's shape",
        count_defects: |messages, _| count_invalid_shapes(messages),
    },
    Rule { defect: "empty text", count_defects: |messages, _| count_empty_texts(messages) },
    Rule {
        defect: "an unmatched tool call or tool result",
        count_defects: |messages, _| count_unmatched_tool_ids(messages),
    },
    Rule {
        defect: "two consecutive user messages",
        count_defects: |messages, _| count_consecutive_messages(messages, Author::User),
    },
    Rule {
        defect: "an ending that is not a user's or a tool's message",
        count_defects: |messages, _| {
            let last = messages.last();
            usize::from(
                !last.is_some_and(|last| matches!(last.author, Author::User | Author::Tool)),
            )
        },
    },
    Rule {
        defect: "an annotation that ends after its text",
        count_defects: |messages, _| {
            let blocks = messages.iter().flat_map(|message| &message.blocks);
            blocks
                .filter(|block| matches!(block, Block::Text { has_invalid_offset: true, .. }))
                .count()
        },
    },
];

pub const ALTERNATING_REPLIES: Rule = Rule {
    defect: "two consecutive assistant messages",
    count_defects: |messages, _| count_consecutive_messages(messages, Author::Assistant),
};

pub const ADJACENT_RESULTS: Rule = Rule {
    defect: "a tool result that does not directly follow its call",
    count_defects: |messages, _| {
        let is_result = |block: &Block<'_>| matches!(block, Block::Result(_));
        let is_call = |block: &Block<'_>| matches!(block, Block::Call(_));
        let pairs = messages.windows(2).filter(|pair| pair[1].author != Author::Assistant);
        let misplaced = pairs.filter(|pair| {
            let follows_call = pair[0].blocks.iter().any(is_call) || pair[0].author == Author::Tool;
            let mut late_blocks = pair[1].blocks.iter().skip_while(|block| is_result(block));
            pair[1].blocks.iter().any(is_result) && !follows_call || late_blocks.any(is_result)
        });
        misplaced.count()
    },
};

pub const USER_FIRST: Rule = Rule {
    defect: "a first message that is not a user message",
    count_defects: |messages, _| {
        usize::from(messages.first().is_some_and(|first| first.author != Author::User))
    },
};

pub const ENCLOSED_SYSTEM_MESSAGES: Rule = Rule {
    defect: "a system message that is not between a user message and its reply",
    count_defects: |messages, _| {
        let misplaced = messages.windows(2).filter(|pair| match (pair[0].author, pair[1].author) {
            (Author::Assistant, Author::System) => {
                !matches!(pair[0].blocks.last(), Some(Block::Result(_)))
            }
            authors => authors == (Author::System, Author::User),
        });
        misplaced.count()
    },
};

pub const NO_FINAL_REASONING: Rule = Rule {
    defect: "a reply that ends in reasoning",
    count_defects: |messages, _| {
        let ends_in_reasoning = |message: &&Outline<'_>| {
            message.blocks.iter().rfind(|block| **block != Block::Metadata)
                == Some(&Block::Reasoning)
        };
        messages.iter().filter(ends_in_reasoning).count()
    },
};

pub const TRIMMED_PREFILL: Rule = Rule {
    defect: "a final reply that ends in whitespace",
    count_defects: |messages, _| {
        let reply = messages.last().filter(|last| last.author == Author::Assistant);
        let block = reply.and_then(|reply| reply.blocks.last());
        usize::from(
            matches!(block, Some(Block::Text { text, .. }) if text.ends_with(char::is_whitespace)),
        )
    },
};

pub const PAIRED_REASONING_ITEMS: Rule = Rule {
    defect: "a reasoning item without the item that followed it, or that item without it",
    count_defects: |messages, history| {
        let indexes: HashMap<_, _> = (0..messages.len())
            .filter_map(|index| Some((get_item_id(&messages[index])?, index)))
            .collect();
        let pairs = history.windows(2).filter(|pair| pair[0].blocks == [Block::Reasoning]);
        let separated = pairs.filter(|pair| {
            let [reasoning_index, item_index] =
                [&pair[0], &pair[1]].map(|item| indexes.get(get_item_id(item)?).copied());
            get_item_id(&pair[1]).is_some() && reasoning_index.map(|index| index + 1) != item_index
        });
        let unfollowed = (0..messages.len()).filter(|&index| {
            let next_author = messages.get(index + 1).map(|next| next.author);
            messages[index].blocks == [Block::Reasoning]
                && !matches!(next_author, Some(Author::Assistant | Author::Nobody))
        });
        separated.count() + unfollowed.count()
    },
};

pub const STORED_CALL_RESULTS: Rule = Rule {
    defect: "a missing result for a call that the provider stores",
    count_defects: |messages, history| {
        let count_leading_results = |messages: &[Outline<'_>]| {
            let blocks = messages.iter().flat_map(|message| &message.blocks);
            let leading = blocks.take_while(|block| !matches!(block, Block::Call(_)));
            leading.filter(|block| matches!(block, Block::Result(_))).count()
        };
        count_leading_results(history).saturating_sub(count_leading_results(messages))
    },
};

fn get_item_id<'m>(item: &Outline<'m>) -> Option<&'m str> {
    item.value["id"].as_str().or(item.value["signature"].as_str())
}

pub fn count_invalid_shapes(messages: &[Outline<'_>]) -> usize {
    let is_invalid = |message: &&Outline<'_>| {
        message.author == Author::Invalid || message.blocks.contains(&Block::Invalid)
    };
    messages.iter().filter(is_invalid).count()
}

fn count_empty_texts(messages: &[Outline<'_>]) -> usize {
    let is_blank =
        |block: &&Block<'_>| matches!(block, Block::Text { text, .. } if text.trim().is_empty());
    let count_in_message = |message: &Outline<'_>| {
        let has_no_content = message.blocks.iter().all(|block| *block == Block::Metadata);
        message.blocks.iter().filter(is_blank).count() + usize::from(has_no_content)
    };
    messages.iter().map(count_in_message).sum()
}

/// Counts the results with no earlier call, and the calls with no later result.
fn count_unmatched_tool_ids(messages: &[Outline<'_>]) -> usize {
    let mut open_call_counts = HashMap::<&str, usize>::new();
    let mut orphan_count = 0;
    for block in messages.iter().flat_map(|message| &message.blocks) {
        match block {
            Block::Call(id) => *open_call_counts.entry(id).or_default() += 1,
            Block::Result(id) => match open_call_counts.get_mut(id).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => orphan_count += 1,
            },
            _ => {}
        }
    }
    orphan_count + open_call_counts.values().sum::<usize>()
}

fn count_consecutive_messages(messages: &[Outline<'_>], author: Author) -> usize {
    messages.windows(2).filter(|pair| pair.iter().all(|message| message.author == author)).count()
}
