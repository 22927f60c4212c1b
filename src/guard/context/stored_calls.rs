//! Finds the results of calls that are not in the request, because the provider stores them.

use crate::guard::message::Message;

/// The indexes of the result items before the first call of `history`. They continue a stored response,
/// and the provider rejects a request without them.
pub fn find_stored_call_results(history: &[Message<'_>]) -> Vec<usize> {
    let items = history.iter().take_while(|message| !message.is_call_item()).enumerate();
    let results = items.filter(|(_, message)| message.is_result_item() && message.is_item());
    results.map(|(index, _)| index).collect()
}
