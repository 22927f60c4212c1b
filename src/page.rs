//! The template of every HTML report: one self-contained document without scripts.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Renders a complete HTML document with `title` as its heading, followed by `body`.
pub fn render_page(title: &str, body: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    document.into_string()
}
