//! [`Check`]: distributes cases over worker threads and collects their results in a report.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::json;

use super::applicability::adapt_to_profile;
use super::observer::RunObserver;
use super::select::{Selection, matches_check, matches_name};
use super::state::RunState;
use crate::guard::{Guard, Repetition};
use crate::spec::case::{Case, CaseProfile, Corpus, Input, Level};
use crate::spec::chunking::ChunkingCoverage;
use crate::spec::generate::{CaseKind, generate_seeded_bytes, is_grid_case};
use crate::spec::known::{CheckId, KnownFailures};
use crate::spec::protocol::{Capability, Hello, NoReply, Subject, TurnRequest, ViewRequest};
use crate::spec::report::{CaseResult, Failure, Report, RunCoverage, StopReason};
use crate::spec::rule::RuleId;
use crate::spec::shrink::shrink_case;
use crate::spec::trial::{AuditCheck, Trial};
use crate::spec::verdict::{CheckResult, Verdict};

/// The maximum number of candidates generated to find one case that needs only declared capabilities.
const MAX_GENERATION_ATTEMPTS: usize = 256;

/// The settings of a run.
pub struct Check<'a> {
    /// Supplies the profile that the guard under test is configured with.
    pub reference: &'a Guard,
    /// The cases to run.
    pub corpus: Corpus,
    /// The chunkings under which the turns of `corpus` are checked.
    pub corpus_coverage: ChunkingCoverage,
    /// The number of cases to generate in addition to `corpus`.
    pub generate: usize,
    /// The random seed of the generated cases.
    pub seed: u64,
    /// The filters on cases and rules.
    pub selection: Selection,
    /// Patterns with the syntax of [`Selection::only`]. The checks that they match count as skipped.
    pub skip: Vec<String>,
    /// If set, the run generates cases for this long and lists each distinct failure. It ignores
    /// `corpus`, `generate` and `known`.
    pub duration: Option<Duration>,
    /// The failures that do not fail the run.
    pub known: KnownFailures,
    /// Whether to stop at the first failure that `known` does not list.
    pub fail_fast: bool,
    /// The number of worker threads, each with its own instance of the guard.
    pub jobs: usize,
    /// Checks `audit` and `bytes` cases, which test echoguard's own tools. `None` omits them.
    /// If it is set, the reference guard also runs the cases that define another profile.
    pub auditor: Option<AuditCheck>,
}

impl<'a> Check<'a> {
    /// The default value of `generate`.
    pub const DEFAULT_GENERATED_COUNT: usize = 300;
    /// The default value of `seed`.
    pub const DEFAULT_SEED: u64 = 0;

    /// Creates a single-threaded run of `corpus` and the default generated cases.
    pub fn new(reference: &'a Guard, corpus: Corpus) -> Self {
        Self {
            reference,
            corpus,
            corpus_coverage: ChunkingCoverage::Exhaustive,
            generate: Self::DEFAULT_GENERATED_COUNT,
            seed: Self::DEFAULT_SEED,
            selection: Selection::default(),
            skip: Vec::new(),
            duration: None,
            known: KnownFailures::default(),
            fail_fast: false,
            jobs: 1,
            auditor: None,
        }
    }

    /// Counts the corpus and generated cases before `selection` is applied. A complete run
    /// reports progress once for each.
    pub fn count_cases(&self) -> usize {
        self.corpus.get_cases().len().saturating_add(self.generate)
    }

    /// Checks a guard against the spec. Calls `create_subject` once per job and `report_progress`
    /// once per case. Returns an error if the first subject does not reply to `hello`.
    pub fn run<S: Subject>(
        &self,
        create_subject: impl Fn() -> S + Sync,
        report_progress: impl Fn() + Sync,
    ) -> Result<Report, NoReply> {
        self.run_with_observer(create_subject, &report_progress)
    }

    /// Like [`Self::run`], and notifies `observer`, which can also interrupt the run.
    pub fn run_with_observer<S: Subject>(
        &self,
        create_subject: impl Fn() -> S + Sync,
        observer: &impl RunObserver,
    ) -> Result<Report, NoReply> {
        let mut subject = create_subject();
        let hello = subject.hello()?;
        let case_indexes = self.select_case_indexes(&mut subject, &hello);
        let state = RunState::new(hello, case_indexes, self.duration);
        let mut report = run_in_parallel(self.jobs, &mut subject, &create_subject, |subject| {
            self.run_worker(subject, &create_subject, &state, observer)
        })
        .into_iter()
        .fold(Report::new(&state.hello.name), Report::merge_report);
        report.stop_reason = state.get_stop_reason();
        report.warnings = self.collect_warnings(&state);
        if self.duration.is_some() {
            report.is_timed_run = true;
        } else {
            report.untried_case_count += self.count_selected_cases(state.get_unclaimed_indexes());
            report.deduplicate_failures();
            report.mark_stale_entries(&self.known, self.compute_coverage(&state), |check_id| {
                self.is_entry_skipped(check_id)
            });
            if report.stop_reason != Some(StopReason::Timeouts) {
                self.shrink_failures(&mut report.failures, &mut subject, &create_subject, &state);
            }
            let generated_failures = report.failures.iter().filter(|failure| failure.is_generated);
            generated_failures.for_each(|failure| observer.record_generated_failure(failure));
        }
        report.sort_failures();
        Ok(report)
    }

    /// Returns the range of cases to run. The corpus cases are followed by the generated cases.
    fn select_case_indexes(&self, subject: &mut dyn Subject, hello: &Hello) -> Range<usize> {
        let corpus_length = self.corpus.get_cases().len();
        let trial = Trial::new(subject, &hello.capabilities, self.reference);
        let empty_inputs = [
            Input::Turn(TurnRequest::from_text("")),
            Input::View(ViewRequest::from_messages(Vec::new())),
        ];
        let accepts_requests =
            empty_inputs.into_iter().any(|input| trial.supports_case(&Case::from_law_input(input)));
        let start = if self.duration.is_some() { corpus_length } else { 0 };
        match self.parse_selected_generated_index() {
            _ if !accepts_requests => start..corpus_length,
            Some(generated_index) => {
                let case_index = corpus_length.saturating_add(generated_index);
                case_index..case_index.saturating_add(1)
            }
            None if self.duration.is_some() => start..usize::MAX,
            None => start..self.count_cases(),
        }
    }

    fn format_generated_id(&self, generated_index: usize) -> String {
        format!("generated/{}-{generated_index:06}", self.seed)
    }

    /// Returns the index of the generated case whose complete id is `selection.only`.
    fn parse_selected_generated_index(&self) -> Option<usize> {
        let pattern = self.selection.only.as_ref()?;
        let generated_index = pattern.rsplit_once('-')?.1.parse().ok()?;
        (*pattern == self.format_generated_id(generated_index)).then_some(generated_index)
    }

    /// Counts the selected cases among `case_indexes`. A generated case is assumed to be selected.
    fn count_selected_cases(&self, case_indexes: Range<usize>) -> usize {
        let cases = self.corpus.get_cases().iter().take(case_indexes.end).skip(case_indexes.start);
        case_indexes.len() - cases.filter(|case| !self.is_case_selected(case)).count()
    }

    /// Runs unclaimed cases until none is left or the run is stopped.
    fn run_worker<S: Subject>(
        &self,
        subject: &mut S,
        create_subject: &impl Fn() -> S,
        state: &RunState,
        observer: &impl RunObserver,
    ) -> Report {
        let mut report = Report::default();
        let mut listed_keys = HashSet::new();
        let no_known_failures = KnownFailures::default();
        let known = if self.duration.is_some() { &no_known_failures } else { &self.known };
        while let Some(case_index) = state.claim_case_index() {
            let result = self.run_case(case_index, subject, state);
            // The signal may have killed the adapter too, so `result` is discarded.
            if observer.is_interrupted() {
                state.stop_run(StopReason::Interrupt);
                report.untried_case_count += usize::from(self.duration.is_none());
                break;
            }
            observer.record_case();
            let Some(result) = result else { continue };
            state.record_verdict(&result.verdict);
            for mut failure in report.add_case_result(result, known) {
                if self.fail_fast {
                    state.stop_run(StopReason::FailFast);
                }
                if self.duration.is_none() {
                    if listed_keys.insert(failure.to_listing_key()) {
                        report.failures.push(failure);
                    }
                } else if state.insert_distinct_failure(&failure) {
                    self.shrink_failure(&mut failure, subject, create_subject, &state.hello);
                    observer.record_generated_failure(&failure);
                    report.failures.push(failure);
                }
            }
        }
        report
    }

    /// Returns `None` if the case is not selected or could not be generated.
    fn run_case(
        &self,
        case_index: usize,
        subject: &mut dyn Subject,
        state: &RunState,
    ) -> Option<CaseResult> {
        let trial = Trial::new(subject, &state.hello.capabilities, self.reference)
            .with_auditor(self.auditor);
        let (case, generator_input) = match case_index.checked_sub(self.corpus.get_cases().len()) {
            None => (self.corpus.get_cases()[case_index].clone(), None),
            Some(generated_index) => {
                let (case, generator_input) =
                    self.generate_case(generated_index, &trial, &state.hello)?;
                (case, Some(generator_input))
            }
        };
        if !self.is_case_selected(&case) {
            return None;
        }
        if self.is_check_skipped(&case, case.rule) {
            let verdict = Verdict(vec![(case.rule, CheckResult::Skipped)]);
            return Some(CaseResult { case_index, case, generator_input, verdict });
        }
        let effort = if generator_input.is_some() {
            ChunkingCoverage::Generated
        } else if is_grid_case(&case) {
            ChunkingCoverage::Quick
        } else {
            self.corpus_coverage
        };
        let profile = self.reference.get_profile();
        let case_profile = case.parse_profile();
        let is_built_in = self.corpus.is_built_in(case_index);
        let adapted_case = match (&case_profile, &case.profile) {
            (Some(case_profile), _) => adapt_to_profile(&case, case_profile, profile),
            (None, Some(required)) => {
                (required.get_name() == profile.get_name()).then(|| case.clone())
            }
            (None, None) if is_built_in => adapt_to_profile(&case, &state.default_profile, profile),
            (None, None) => Some(case.clone()),
        };
        let is_applicable = adapted_case.is_some();
        let case = adapted_case.unwrap_or(case);
        let mut verdict = match case_profile {
            _ if is_applicable => trial.check_case(&case, effort),
            // A run that tests echoguard itself can create a guard for any profile.
            Some(case_profile) if self.auditor.is_some() => {
                let guard = Guard::new(case_profile);
                Trial::new(&mut &guard, &Capability::ALL, &guard)
                    .with_auditor(self.auditor)
                    .check_case(&case, effort)
            }
            Some(_) if is_built_in => return None,
            _ => Verdict(vec![(case.rule, CheckResult::Skipped)]),
        };
        // A missing reply is reported under any filter, since it hides the selected checks.
        verdict.0.retain_mut(|(rule, result)| {
            let has_no_reply =
                matches!(result, CheckResult::Failed(fault) if fault.no_reply.is_some());
            if !has_no_reply && self.is_check_skipped(&case, *rule) {
                *result = CheckResult::Skipped;
            }
            has_no_reply || self.selection.includes_check(&case, *rule)
        });
        Some(CaseResult { case_index, case, generator_input, verdict })
    }

    /// Returns a case that `trial` has the capabilities for, and the bytes it was generated from.
    fn generate_case(
        &self,
        generated_index: usize,
        trial: &Trial<'_>,
        hello: &Hello,
    ) -> Option<(Case, Vec<u8>)> {
        let kind = self.select_case_kind(generated_index, hello);
        let first_input_index = generated_index.wrapping_mul(MAX_GENERATION_ATTEMPTS);
        let (mut case, generator_input) = (0..MAX_GENERATION_ATTEMPTS)
            .map(|attempt| {
                generate_seeded_bytes(self.seed, first_input_index.wrapping_add(attempt))
            })
            .map(|bytes| (kind.generate_case(self.reference.get_profile(), &bytes), bytes))
            .find(|(case, _)| trial.supports_case(case))?;
        case.id = self.format_generated_id(generated_index);
        Some((case, generator_input))
    }

    /// Returns a notice if a selected case from a user's files is too long to be split everywhere.
    fn describe_sampled_cases(&self) -> Option<String> {
        let cases = self.corpus.get_cases().iter().enumerate();
        let sampled_cases = cases.filter(|&(index, case)| {
            !self.corpus.is_built_in(index)
                && self.is_case_selected(case)
                && case.has_sampled_splits()
        });
        let case_ids: Vec<_> = sampled_cases.map(|(_, case)| &case.id).collect();
        Some(format!(
            "turns of more than 4,096 characters are split around every tag, label and match and at a seeded sample of other positions, not at every position; cases: {}, starting with {}",
            case_ids.len(),
            case_ids.first()?
        ))
    }

    /// Gives the patterns half of the generated cases, and repetition an eighth, if they apply.
    fn select_case_kind(&self, generated_index: usize, hello: &Hello) -> CaseKind {
        let has_patterns = !self.reference.get_profile().get_patterns().is_empty();
        let has_capability = |capability| hello.capabilities.contains(&capability);
        match generated_index % 8 {
            0 | 2 | 4 | 6 if has_patterns && has_capability(Capability::Patterns) => {
                CaseKind::Patterns
            }
            7 if has_capability(Capability::Repetition) => CaseKind::Repetition,
            _ => CaseKind::Any,
        }
    }

    fn is_case_selected(&self, case: &Case) -> bool {
        // If `only` is a complete id, it excludes the cases whose ids merely contain it.
        let selects_other_case = self.selection.only.as_ref().is_some_and(|pattern| {
            *pattern != case.id && self.corpus.get_case_path(pattern).is_some()
        });
        let lacks_auditor = case.is_for_tools() && self.auditor.is_none();
        !selects_other_case && !lacks_auditor && self.selection.includes_case(case)
    }

    fn is_check_skipped(&self, case: &Case, rule: RuleId) -> bool {
        self.skip.iter().any(|pattern| matches_check(pattern, case, rule))
    }

    /// Whether `skip` matches the check of a known-failure entry, which the run then cannot judge.
    fn is_entry_skipped(&self, check_id: &CheckId) -> bool {
        // A `generated` entry also covers the laws on the cases of each skipped rule.
        !self.skip.is_empty()
            && (check_id.is_generated()
                || (self.corpus.get_cases().iter())
                    .find(|case| case.id == check_id.case_id)
                    .is_some_and(|case| self.is_check_skipped(case, check_id.rule)))
    }

    fn compute_coverage(&self, state: &RunState) -> RunCoverage {
        let ran_all_cases = !self.selection.has_filter() && state.get_stop_reason().is_none();
        let uses_default_generation =
            self.generate == Self::DEFAULT_GENERATED_COUNT && self.seed == Self::DEFAULT_SEED;
        RunCoverage {
            ran_all_cases,
            ran_default_generated_cases: ran_all_cases && uses_default_generation,
        }
    }

    fn collect_warnings(&self, state: &RunState) -> Vec<String> {
        let profile = self.reference.get_profile();
        let mut warnings = Vec::new();
        if state.hello.capabilities.contains(&Capability::Unknown) {
            warnings.push(format!(
                "the guard declares a capability that is not one of {}",
                json!(Capability::ALL)
            ));
        }
        for pattern in &self.skip {
            let case_ids = self.corpus.get_cases().iter().map(|case| case.id.as_str());
            let rule_names = RuleId::iter_all().map(|rule| -> &str { rule.get_name() });
            let matches_any_name =
                case_ids.chain(rule_names).any(|name| matches_name(pattern, name));
            if !matches_any_name && !pattern.starts_with("generated") {
                warnings.push(format!("`--skip` {pattern:?} matches no case, rule or law"));
            }
        }
        let runs_generated_cases = (self.generate > 0 || self.duration.is_some())
            && self.selection.level.is_none_or(|level| level == Level::Hardened);
        if !runs_generated_cases && !profile.has_same_labels(&state.default_profile) {
            warnings.push(
                "this run generates no input, so only your own cases test the profile's labels"
                    .to_owned(),
            );
        }
        warnings.extend(self.describe_sampled_cases());
        let has_repetition = profile.get_repetition() != Repetition::default();
        let has_patterns = !profile.get_patterns().is_empty();
        for (is_set, capability) in
            [(has_patterns, Capability::Patterns), (has_repetition, Capability::Repetition)]
        {
            let name = json!(capability);
            if is_set && !state.hello.capabilities.contains(&capability) {
                warnings.push(format!(
                    "the profile's {name} setting was not checked, because the guard does not declare the capability {name}"
                ));
            } else if is_set && !runs_generated_cases {
                warnings.push(format!(
                    "this run generates no input, so only stored cases test the profile's {name} setting"
                ));
            }
        }
        let other_profile_names: BTreeSet<_> = (self.corpus.get_cases().iter())
            .filter_map(|case| case.profile.as_ref())
            .filter(|required_profile| matches!(required_profile, CaseProfile::Name(_)))
            .map(CaseProfile::get_name)
            .filter(|&name| name != profile.get_name())
            .collect();
        if !other_profile_names.is_empty() {
            warnings.push(format!(
                "cases for the profiles {:?} were skipped; this run uses the profile {:?}",
                Vec::from_iter(other_profile_names),
                profile.get_name()
            ));
        }
        warnings
    }

    /// Shrinks the generated ones of `failures`, on up to `jobs` threads.
    fn shrink_failures<S: Subject>(
        &self,
        failures: &mut [Failure],
        subject: &mut S,
        create_subject: &(impl Fn() -> S + Sync),
        state: &RunState,
    ) {
        let generated_failures: Vec<_> =
            failures.iter_mut().filter(|failure| failure.is_generated).collect();
        let job_count = self.jobs.min(generated_failures.len());
        let queue = Mutex::new(generated_failures);
        let pop_failure = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
        run_in_parallel(job_count, subject, create_subject, |subject| {
            while let Some(failure) = pop_failure() {
                self.shrink_failure(failure, subject, create_subject, &state.hello);
            }
        });
    }

    /// Replaces the case of a generated failure with a minimal one that has the same signature.
    fn shrink_failure<S: Subject>(
        &self,
        failure: &mut Failure,
        subject: &mut S,
        create_subject: &impl Fn() -> S,
        hello: &Hello,
    ) {
        let Some(generator_input) = failure.generator_input.take() else { return };
        // Deliberate timeouts must not count toward the limit of the worker's own subject.
        let mut temporary_subject = (!failure.fault.is_acceptable()).then(create_subject);
        let subject = temporary_subject.as_mut().unwrap_or(subject);
        let signature = failure.fault.compute_signature();
        let check_case = |case: &Case| {
            let mut verdict = Trial::new(subject, &hello.capabilities, self.reference)
                .check_case(case, ChunkingCoverage::Generated);
            verdict.0.retain(|(_, result)| {
                matches!(result, CheckResult::Failed(fault) if fault.compute_signature() == signature)
            });
            verdict
        };
        let profile = self.reference.get_profile();
        let kind = self.select_case_kind(failure.case_index - self.corpus.get_cases().len(), hello);
        if let Some((mut case, fault)) =
            shrink_case(kind, profile, &generator_input, failure.rule, check_case)
        {
            case.id = std::mem::take(&mut failure.case.id);
            failure.case = case;
            failure.fault = fault;
        }
    }
}

/// Calls `run_job` on the current thread with `subject`, and on `job_count - 1` other threads with
/// a new subject each.
fn run_in_parallel<S, T: Send>(
    job_count: usize,
    subject: &mut S,
    create_subject: &(impl Fn() -> S + Sync),
    run_job: impl Fn(&mut S) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let workers: Vec<_> =
            (1..job_count).map(|_| scope.spawn(|| run_job(&mut create_subject()))).collect();
        let mut results = vec![run_job(subject)];
        results.extend(
            workers.into_iter().map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }),
        );
        results
    })
}
