//! Decides whether a request continues the conversation of an earlier one.

use foldhash::HashMap;

use super::digest::MessageDigest;

/// Whether `current` continues `previous`. A shared greeting or a shared "thanks" is not enough.
pub(super) fn is_continuation(previous: &[MessageDigest], current: &[MessageDigest]) -> bool {
    let previous: Vec<_> = previous.iter().filter(|message| !message.is_system).collect();
    let current: Vec<_> = current.iter().filter(|message| !message.is_system).collect();
    let pairs = previous.iter().zip(&current);
    let prefix_length =
        pairs.take_while(|(old, new)| old.identity_hash == new.identity_hash).count();
    let is_extension = prefix_length == previous.len().min(current.len());
    let is_retry = previous.len() == current.len() && prefix_length + 1 == current.len();
    let shared_round_count =
        current[..prefix_length].iter().filter(|message| message.starts_turn).count();
    (prefix_length > 0 && (is_extension || is_retry))
        || shared_round_count >= 2
        || has_overlap(&previous, &current, prefix_length)
}

/// Whether `current` has a passage of `previous` after their first `prefix_length` messages: two
/// consecutive messages, or the last question together with its answer.
fn has_overlap(
    previous: &[&MessageDigest],
    current: &[&MessageDigest],
    prefix_length: usize,
) -> bool {
    let indices: HashMap<u64, usize> = previous
        .iter()
        .enumerate()
        .map(|(index, message)| (message.identity_hash, index))
        .collect();
    let find_index = |message: &MessageDigest| indices.get(&message.identity_hash).copied();
    let last_index = previous.iter().rposition(|message| !message.is_transient);
    (prefix_length..current.len().saturating_sub(1)).any(|new_index| {
        let Some(old_index) = find_index(current[new_index]) else { return false };
        let next_hash = previous.get(old_index + 1).map(|message| message.identity_hash);
        let follows_known_message = current[..new_index]
            .last()
            .is_none_or(|before| before.is_omission_note || find_index(before).is_some());
        let is_in_place = old_index == new_index && prefix_length > 0;
        next_hash == Some(current[new_index + 1].identity_hash)
            || (Some(old_index) == last_index && (follows_known_message || is_in_place))
    })
}

/// Whether `previous` and `current` have any message other than a system message in common.
pub(super) fn has_shared_message(previous: &[MessageDigest], current: &[MessageDigest]) -> bool {
    let chat_messages = previous.iter().filter(|message| !message.is_system);
    let hashes: foldhash::HashSet<u64> =
        chat_messages.map(|message| message.identity_hash).collect();
    current.iter().any(|message| hashes.contains(&message.identity_hash))
}

/// Whether `current` has the reply that `previous` ends with, if it ends with one. Such a history is
/// a stored chat, and a record without its last reply is another chat with the same opening.
pub(super) fn keeps_final_reply(previous: &[MessageDigest], current: &[MessageDigest]) -> bool {
    let final_reply = previous.last().filter(|message| message.is_reply);
    final_reply.is_none_or(|reply| {
        current.iter().any(|message| message.identity_hash == reply.identity_hash)
    })
}
