//! The `compiler-output` rule: a prompt compiler's task definition stored as a user message.

use std::collections::BTreeSet;

use crate::audit::message::ParsedMessage;
use crate::audit::vocabulary::TaskKeys;
use crate::guard::Role;

pub(super) fn contains_task_definition(message: &ParsedMessage, task_keys: &TaskKeys) -> bool {
    message.role == Role::User
        && message.accessor.iter_texts().any(|text| is_task_definition(text, task_keys))
}

/// Whether `text` is a YAML task definition and nothing else. Any line of prose indicates that the
/// user pasted the definition with a question.
fn is_task_definition(text: &str, task_keys: &TaskKeys) -> bool {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let base_indent = lines.clone().map(measure_indent).min().unwrap_or(0);
    let mut found_keys = BTreeSet::new();
    for line in lines {
        let key = line.split_once([':', '：']).map(|(key, _)| key.trim());
        let mut known_keys = task_keys.distinctive.iter().chain(&task_keys.common);
        if let Some(known_key) = known_keys.find(|known_key| Some(known_key.as_str()) == key) {
            found_keys.insert(known_key);
            continue;
        }
        let is_yaml = measure_indent(line) > base_indent
            || line.trim_start().starts_with(['-', '#', '`', '[', '【', '<', '.'])
            || key.is_some_and(is_identifier);
        if !is_yaml {
            return false;
        }
    }
    let has_distinctive_key = task_keys.distinctive.iter().any(|key| found_keys.contains(key));
    let min_key_count = if has_distinctive_key { 2 } else { 3 };
    found_keys.len() >= min_key_count
}

fn measure_indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_identifier(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
