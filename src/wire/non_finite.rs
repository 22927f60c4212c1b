//! Repairs `NaN` and `Infinity`, which Python's `json` module writes although JSON lacks them.

use std::borrow::Cow;

use memchr::memmem;

/// Each replacement has the length of its literal, which preserves column numbers.
const REPLACEMENTS: [(&str, &str); 2] = [("NaN", "0.0"), ("Infinity", "1e000308")];

/// Replaces each non-finite literal outside the strings of `json` with a finite number. Use this
/// only on text whose numbers are not written out again.
pub(super) fn replace_non_finite_numbers(mut json: Cow<'_, str>) -> Cow<'_, str> {
    if REPLACEMENTS
        .iter()
        .all(|(literal, _)| memmem::find(json.as_bytes(), literal.as_bytes()).is_none())
    {
        return json;
    }
    let (mut offset, mut is_in_string) = (0, false);
    while let Some(remaining) = json.as_bytes().get(offset..).filter(|bytes| !bytes.is_empty()) {
        let starts_here = |(literal, _): &(&str, &str)| remaining.starts_with(literal.as_bytes());
        match (remaining[0], REPLACEMENTS.into_iter().find(starts_here)) {
            (b'\\', _) => offset += 1,
            (b'"', _) => is_in_string = !is_in_string,
            (_, Some((literal, number))) if !is_in_string => {
                json.to_mut().replace_range(offset..offset + literal.len(), number);
            }
            _ => {}
        }
        offset += 1;
    }
    json
}
