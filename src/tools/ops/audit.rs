//! The accessibility audit, and how its findings are written.

use std::{cmp::Reverse, collections::HashMap};

use crate::{
    page::{Audit as Results, AuditRequest, Described, Finding, RuleResult},
    text::{brief, quoted},
    tools::{axe_core::AxeCore, prelude::*},
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Audit>("audit", "Accessibility audit", DEV,
            "Check the page or an element for accessibility faults with axe-core. Lists them by rule, worst first, with refs."),
    ]
}

/// Under which the session keeps the findings, so that their later pages come from the same audit.
const LAST_RESULT: &str = "browser_audit";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Audit {
    #[serde(flatten)]
    target: TargetArguments,
    /// Only the rules with one of these tags, such as wcag2a, wcag2aa, wcag22aa or best-practice
    tags: Vec<String>,
    /// Only these rules, such as color-contrast; or these too, with tags
    rules: Vec<String>,
    /// Pages through the last audit without running again
    offset: Option<usize>,
}

impl Operation for Audit {
    const SPEC: Spec = Spec {
        effect: Reads,
        categories: &[Category::Snapshot],
        reveals: Anything,
        flow: Ignored,
        trace: Shown,
        roles: &[("selector", Main)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        if self.offset > Some(0) {
            return call.page_of_last(LAST_RESULT, "Findings", self.offset, "the last result, and that was no audit");
        }
        let (target, axe) = (self.target.optional()?, AxeCore::find(call.session).await?);
        if let Some(path) = &axe.writable_at
            && let Err(refusal) = call.session.config().action_policy.require(Category::Eval, "The audit")
        {
            fail!(
                "{refusal} Tools can write to {}, so it counts as the agent's script. Start the server with --axe-core \
                 FILE to trust a copy.",
                path.display()
            );
        }
        let (tags, rules, is_agents_script) = (words(&self.tags), words(&self.rules), axe.writable_at.is_some());
        let request = AuditRequest { source: &axe.source, is_agents_script, tags: &tags, rules: &rules };
        let tab = call.session.tab().await?;
        let audit = call.session.look(&tab, target.as_ref(), tab.audit(target.as_ref(), &request)).await?;
        let (summary, text) = write(&audit);
        let output = if text.is_empty() { Output::default() } else { call.page("Findings", &text, None)? };
        call.session.last_result = Some((LAST_RESULT.into(), text));
        Ok(Output { summary, ..output.showing(Show::TitleAndUrl) })
    }
}

/// A list may come as one text with commas.
fn words(list: &[String]) -> Vec<String> {
    list.iter().flat_map(|text| text.split([',', ' '])).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The summary, and the findings.
fn write(audit: &Results) -> (String, String) {
    let violations = worst_first(audit, |rule| &rule.violations);
    let incomplete = worst_first(audit, |rule| &rule.incomplete);
    let is_pass = |rule: &&RuleResult| rule.passes > 0 && rule.violations.is_empty() && rule.incomplete.is_empty();
    let passed = audit.rules.iter().filter(is_pass).count();
    let mut summary = format!(
        "Rules of axe-core {}: {} violated, {} to be reviewed, {passed} passed.",
        brief(&audit.version, 20),
        violations.len(),
        incomplete.len()
    );
    if audit.missed_frames > 0 {
        summary += &format!("\nFrames that are not loaded or could not be audited: {}.", audit.missed_frames);
    }
    let mut lines = Vec::new();
    for (label, heading, groups) in [("Violated", "Violation", violations), ("To review", "Review", incomplete)] {
        let counts: Vec<_> =
            groups.iter().map(|(rule, findings)| format!("{} ({})", brief(&rule.id, 60), findings.len())).collect();
        if !counts.is_empty() {
            summary += &format!("\n{label}: {}", counts.join(", "));
        }
        for (rule, findings) in groups {
            let impact = findings.iter().filter_map(|finding| finding.impact).max();
            let impact = impact.map(|impact| format!(", {impact:?}").to_lowercase()).unwrap_or_default();
            lines.push(brief(&format!("{heading} of {}{impact}: {} {}", rule.id, rule.help, rule.url), 400));
            write_findings(findings, &mut lines);
        }
    }
    (summary, lines.join("\n"))
}

fn worst_first(audit: &Results, of: fn(&RuleResult) -> &[Finding]) -> Vec<(&RuleResult, &[Finding])> {
    let mut groups: Vec<_> =
        audit.rules.iter().map(|rule| (rule, of(rule))).filter(|(_, all)| !all.is_empty()).collect();
    groups.sort_by_key(|(rule, all)| (Reverse(all.iter().map(|finding| finding.impact).max()), &rule.id));
    groups
}

/// Each reason once, with its elements under it.
fn write_findings(findings: &[Finding], lines: &mut Vec<String>) {
    let mut first_use = HashMap::new();
    let mut sorted: Vec<_> =
        findings.iter().zip(0..).map(|(it, index)| (*first_use.entry(&it.reason).or_insert(index), it)).collect();
    sorted.sort_by_key(|(first, _)| *first);
    for group in sorted.chunk_by(|a, b| a.0 == b.0) {
        lines.push(format!("  {}:", brief(&group[0].1.reason, 300)));
        lines.extend(group.iter().map(|(_, finding)| format!("    {}", element_of(finding))));
    }
}

fn element_of(finding: &Finding) -> String {
    let what = match &finding.element {
        Some(Described { what, reference: Some(reference) }) => {
            return brief(&format!("{what} [ref={reference}]"), 300);
        }
        Some(Described { what, .. }) => brief(what, 300),
        None => "an element that has since been removed".into(),
    };
    let frame = finding.frame_url.as_ref().map(|url| format!(" in the frame {}", brief(url, 200))).unwrap_or_default();
    format!("{what} (no ref; selector {}{frame})", quoted(&finding.path, 1000))
}
