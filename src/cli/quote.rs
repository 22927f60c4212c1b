//! The `--quote` and `--no-quote` options, shared by `view` and `replay`.

/// An explicit grant, which overrides the detection of quote requests in the user's wording.
#[derive(clap::Args)]
pub struct QuoteArgs {
    /// Grant a quote of message N, counted from 0; may be repeated
    #[arg(long, value_name = "N", value_delimiter = ',')]
    quote: Vec<usize>,
    /// Grant no quote, even if the user's message requests one
    #[arg(long, conflicts_with = "quote")]
    no_quote: bool,
}

impl QuoteArgs {
    /// Returns the granted message indices, or `None` if neither option was given.
    pub fn get_indices(&self) -> Option<&[usize]> {
        (self.no_quote || !self.quote.is_empty()).then_some(&self.quote)
    }
}
