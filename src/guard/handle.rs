//! The [`Guard`] handle. Its operations are implemented in the modules that import it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::anchor_scanner::AnchorScanner;
use super::filter::chain::{ChainDetector, ChainFilter, LabelScanner};
use super::filter::patterns::PatternMatcher;
use super::filter::tags::TagMatcher;
use super::profile::Profile;
use super::text::Lexer;
use super::wording::IntentClassifier;

/// A compiled profile. Create one and clone it: clones are cheap and share a bounded cache.
#[derive(Clone)]
pub struct Guard {
    compiled: Arc<CompiledProfile>,
    is_enabled: bool,
    includes_observations: bool,
}

struct CompiledProfile {
    profile: Profile,
    lexer: Arc<Lexer>,
    tag_matcher: Arc<TagMatcher>,
    pattern_matcher: Option<Arc<PatternMatcher>>,
    anchor_scanner: AnchorScanner,
    label_scanner: LabelScanner,
    /// Built on first use, since a guard that only filters streams never needs it.
    intent_classifier: OnceLock<IntentClassifier>,
}

impl Default for Guard {
    fn default() -> Self {
        Self::new(Profile::default())
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Guard")
            .field("profile", &self.get_profile().get_name())
            .field("is_enabled", &self.is_enabled)
            .finish_non_exhaustive()
    }
}

impl Guard {
    /// A guard for the labels, tags, patterns and thresholds of `profile`.
    pub fn new(profile: Profile) -> Self {
        let lexer = Arc::new(Lexer::new(&profile));
        let tag_matcher = Arc::new(TagMatcher::new(&profile));
        let label_scanner =
            LabelScanner::new(&profile, Arc::clone(&lexer), Arc::clone(&tag_matcher));
        let compiled = CompiledProfile {
            anchor_scanner: AnchorScanner::new(&profile, &tag_matcher),
            pattern_matcher: PatternMatcher::from_profile(&profile).map(Arc::new),
            profile,
            lexer,
            tag_matcher,
            label_scanner,
            intent_classifier: OnceLock::new(),
        };
        Self { compiled: Arc::new(compiled), is_enabled: true, includes_observations: false }
    }

    /// Enables or disables the guard. A disabled guard changes no text; its view still removes
    /// `dialog_source`, which providers reject, and applies the context options.
    #[must_use]
    pub fn enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    /// See [`Guard::enabled`].
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Sets whether a view also has the findings that change nothing: [`Rule::Replay`],
    /// [`Rule::UnknownPrefix`] and [`Rule::MemoryChain`]. They are off by default, since they read every
    /// sentence of the history and a request does not need them.
    ///
    /// [`Rule::Replay`]: crate::Rule::Replay
    /// [`Rule::UnknownPrefix`]: crate::Rule::UnknownPrefix
    /// [`Rule::MemoryChain`]: crate::Rule::MemoryChain
    #[must_use]
    pub fn include_observations(self, includes_observations: bool) -> Self {
        Self { includes_observations, ..self }
    }

    pub(super) fn includes_observations(&self) -> bool {
        self.includes_observations
    }

    /// The profile that the guard was created from.
    pub fn get_profile(&self) -> &Profile {
        &self.compiled.profile
    }

    pub(super) fn get_lexer(&self) -> &Arc<Lexer> {
        &self.compiled.lexer
    }

    pub(super) fn get_tag_matcher(&self) -> &Arc<TagMatcher> {
        &self.compiled.tag_matcher
    }

    /// `None` if the profile has no pattern.
    pub(super) fn get_pattern_matcher(&self) -> Option<&Arc<PatternMatcher>> {
        self.compiled.pattern_matcher.as_ref()
    }

    #[inline(always)]
    pub(super) fn get_anchor_scanner(&self) -> &AnchorScanner {
        &self.compiled.anchor_scanner
    }

    pub(super) fn get_label_scanner(&self) -> &LabelScanner {
        &self.compiled.label_scanner
    }

    pub(super) fn get_intent_classifier(&self) -> &IntentClassifier {
        self.compiled.intent_classifier.get_or_init(|| IntentClassifier::new(self.get_profile()))
    }

    /// A filter for one round, in which `allowance` comments pass.
    pub(super) fn create_chain_filter(&self, allowance: usize) -> ChainFilter {
        let thresholds = self.get_profile().get_thresholds();
        let detector = ChainDetector::new(thresholds.complete, allowance);
        ChainFilter::new(self.compiled.lexer.start_stream(), detector, thresholds.hold)
    }
}
