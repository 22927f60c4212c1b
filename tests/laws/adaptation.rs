//! The built-in corpus under other profiles, and with guards that lack a capability.

use echoguard::spec::{
    Capability, Check, ChunkingCoverage, Corpus, Hello, Level, NoReply, Report, Subject, TurnReply,
    TurnRequest, ViewReply, ViewRequest,
};
use echoguard::{Guard, Profile};
use rstest::rstest;
use serde_json::{Value, json};

const LABEL_AREAS: [&str; 6] = ["label", "comment", "chain", "protected", "view", "turn"];

fn create_guard(fields: &Value) -> Guard {
    let mut profile = json!({"format": 1, "name": "own"});
    profile.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Guard::new(Profile::from_json(&profile.to_string()).unwrap())
}

/// Runs the corpus and `generate` generated cases, with few chunkings, since no test here is about them.
fn run_check<S: Subject>(
    reference: &Guard,
    generate: usize,
    create_subject: impl Fn() -> S + Sync,
) -> Report {
    let mut check = Check::new(reference, Corpus::built_in().unwrap());
    check.generate = generate;
    check.corpus_coverage = ChunkingCoverage::Quick;
    check.run(create_subject, || ()).unwrap()
}

fn assert_no_failures(report: &Report) {
    let failures = report.failures.iter().map(|failure| {
        let text: String = failure.case.to_input().collect_text().chars().take(160).collect();
        format!("{} {} {text:?}\n", failure.case.id, failure.rule)
    });
    assert!(report.passed(), "{}", String::from_iter(failures));
}

struct PassthroughGuard;

impl Subject for PassthroughGuard {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        Ok(Hello {
            name: "passthrough".into(),
            capabilities: vec![Capability::View, Capability::Chain],
        })
    }

    fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        let chunks = request.events.iter().map(|event| event.text().unwrap_or_default());
        Ok(TurnReply {
            released: chunks.chain([""]).map(String::from).collect(),
            ..TurnReply::default()
        })
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        Ok(ViewReply { messages: request.messages.clone(), ..ViewReply::default() })
    }
}

#[rstest]
fn runs_most_cases_with_one_new_marker(
    #[values("Luna", "radio note", "旁白", "车队电台播报")] marker: &str,
) {
    let guard = create_guard(&json!({"markers": [marker]}));
    let report = run_check(&guard, 0, || &guard);
    assert_no_failures(&report);
    let corpus = Corpus::built_in().unwrap();
    let cases = corpus.get_cases().iter().filter(|case| case.level != Level::Reference);
    let case_count = cases.filter(|case| LABEL_AREAS.contains(&case.rule.get_area())).count();
    let counts =
        report.iter_rule_counts().filter(|(rule, _)| LABEL_AREAS.contains(&rule.get_area()));
    let passed_count: usize = counts.map(|(_, counts)| counts.passed).sum();
    let failed_count = run_check(&guard, 0, || PassthroughGuard).sum_counts().failed;
    println!(
        "{marker}: {passed_count} of {case_count} cases ran; a passthrough guard fails {failed_count} checks"
    );
    assert!(passed_count * 100 >= case_count * 70 && failed_count >= 200);
}

#[rstest]
#[case::one_letter(json!({"markers": ["Q"]}))]
#[case::one_character(json!({"markers": ["注"]}))]
#[case::long(json!({"markers": ["a remark from the race engineer", "来自车队电台的一条实时语音播报消息"]}))]
#[case::mixed_scripts(json!({"markers": ["AI旁白", "заметка", "ナレ", "side-note", "📺"]}))]
#[case::radio(serde_json::from_str(include_str!("../../examples/profiles/radio.json")).unwrap())]
#[case::xml_tags(json!({"reasoning": {"open": ["<plan>"], "close": ["</plan>"]}, "markup": [{"open": "<act>", "close": "</act>"}]}))]
#[case::thresholds(json!({"markers": ["Luna"], "dialects": ["qwen"], "thresholds": {"complete": 24}}))]
fn passes_rewritten_corpus(#[case] fields: Value) {
    let guard = create_guard(&fields);
    assert_no_failures(&run_check(&guard, 0, || &guard));
}

/// The reference guard with some features removed.
struct PartialGuard {
    capabilities: Vec<Capability>,
    turn_guard: Guard,
    view_guard: Guard,
}

impl PartialGuard {
    /// `fields` is the profile of the run, from which the settings for `missing` are removed.
    fn new(mut fields: Value, missing: &[Capability]) -> Self {
        if missing.contains(&Capability::Dialects) {
            fields["dialects"] = json!([]);
            fields["reasoning"] =
                json!({"open": ["<think>", "<thinking>"], "close": ["</think>", "</thinking>"]});
            fields["markup"] = json!([{"open": "<tool_call>", "close": "</tool_call>"}, {"open": "<seed:tool_call>", "close": "</seed:tool_call>"}]);
        }
        for capability in missing {
            match capability {
                Capability::Markup => fields["markup"] = json!([]),
                Capability::Reasoning => fields["reasoning"] = json!({"open": [], "close": []}),
                Capability::Patterns => fields["patterns"] = json!([]),
                Capability::Repetition => fields["repetition"] = json!({}),
                _ => {}
            }
        }
        let view_guard = create_guard(&fields);
        if missing.contains(&Capability::Chain) {
            fields["markers"] = json!(["unused marker"]);
        }
        let capabilities = Capability::ALL
            .into_iter()
            .filter(|capability| !missing.contains(capability))
            .collect();
        Self { capabilities, turn_guard: create_guard(&fields), view_guard }
    }

    fn lacks_capability(&self, capability: Capability) -> bool {
        !self.capabilities.contains(&capability)
    }

    fn restrict_quote(&self, quote: &Option<Vec<usize>>) -> Option<Vec<usize>> {
        if self.lacks_capability(Capability::Quote) { Some(Vec::new()) } else { quote.clone() }
    }
}

impl Subject for &PartialGuard {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        Ok(Hello { name: "partial".into(), capabilities: self.capabilities.clone() })
    }

    fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        let mut request =
            TurnRequest { quote: self.restrict_quote(&request.quote), ..request.clone() };
        request.reasoning.take_if(|_| self.lacks_capability(Capability::Reasoning));
        let mut reply = Subject::turn(&mut &self.turn_guard, &request)?;
        if let Some(findings) = &mut reply.findings {
            findings.retain(|finding| {
                finding.rule != "loop" || !self.lacks_capability(Capability::Repetition)
            });
        }
        Ok(reply)
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        let request = ViewRequest { quote: self.restrict_quote(&request.quote), ..request.clone() };
        let reply = Subject::view(&mut &self.view_guard, &request)?;
        // No profile disables these features, so their use is an error.
        let cuts_loop = reply.findings.iter().flatten().any(|finding| finding.rule == "loop");
        if self.lacks_capability(Capability::View)
            || (self.lacks_capability(Capability::Context) && request.has_context())
            || (self.lacks_capability(Capability::Repetition) && cuts_loop)
        {
            return Err(NoReply::Broken("the request needs an undeclared capability".into()));
        }
        Ok(reply)
    }
}

#[rstest]
#[case::view(&[Capability::View], false)]
#[case::chain(&[Capability::Chain], false)]
#[case::markup(&[Capability::Markup], false)]
#[case::reasoning(&[Capability::Reasoning], false)]
#[case::dialects(&[Capability::Dialects], false)]
#[case::quote(&[Capability::Quote], false)]
#[case::context(&[Capability::Context], false)]
#[case::patterns(&[Capability::Patterns], true)]
#[case::repetition(&[Capability::Repetition], true)]
#[case::all_but_view_and_chain(&[
    Capability::Markup, Capability::Reasoning, Capability::Dialects, Capability::Quote,
    Capability::Context, Capability::Patterns, Capability::Repetition,
], false)]
fn passes_without_undeclared_capability(
    #[case] missing: &[Capability],
    #[case] uses_patterns: bool,
) {
    let fields = if uses_patterns {
        serde_json::from_str(include_str!("../../examples/profiles/luna.json")).unwrap()
    } else {
        json!({"name": "default"})
    };
    let guard = PartialGuard::new(fields.clone(), missing);
    assert_no_failures(&run_check(&create_guard(&fields), 100, || &guard));
}
