//! Text with placeholders such as `{{number}}`, and the times in a page that are sure to change by themselves.

use std::{borrow::Cow, sync::LazyLock};

use chrono::{DateTime, Datelike, Days, Local, NaiveDate, NaiveDateTime, Timelike, Utc};
use regex_lite::{Captures, Regex};

pub const TIME: &str = "{{time}}";
pub const DURATION: &str = "{{duration}}";
pub const NUMBER: &str = "{{number}}";
pub const WORD: &str = "{{word}}";
pub const ANY: &str = "{{any}}";

/// A time of day counts as the page's clock if it lies this far back at most.
const RECENT_MINUTES: u32 = 15;

/// Formatters put no-break spaces inside dates and amounts.
fn with_any_space(source: &str) -> String {
    source.replace(' ', "[ \u{a0}\u{202f}]")
}

const UNIT: &str = r"(?:(?:second|sec|minute|min|hour|hr|day|week|month|year)s?|mo|[smhdwy])";
const MONTH: &str = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?";
const CLOCK: &str = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:[AaPp]\.[Mm]\.|[AaPp][Mm]\b))?";
const DURATIONS: &str = r"\d+(?:[.,]\d+)? ?(?:ms|µs|milliseconds?)\b|\d+\.\d+ ?(?:s|secs?|seconds?)\b";

fn time_ago() -> String {
    let amount = format!(r"(?:\d+ ?|(?:an?|a few) ){UNIT}");
    format!(
        r"(?i:(?:(?:about|over|almost|less than) )?{amount}(?:,? {amount})? ago|just now|(?:moments|seconds) ago)\b"
    )
}

fn date() -> String {
    let day = r"\d{1,2}(?:st|nd|rd|th)?\b";
    let forms =
        format!(r"\d{{1,4}}[-./]\d{{1,2}}[-./]\d{{1,4}}|{MONTH} {day}(?:,? \d{{4}})?|{day} {MONTH}(?:,? \d{{4}})?");
    format!(r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:{forms})")
}

fn time_after_date() -> String {
    format!(r"(?:(?:,? |T|,? at )(?:{CLOCK}|\d{{1,2}} [ap]\.m\.|noon|midnight)(?:Z|[+-]\d\d:\d\d)?)?")
}

/// What each placeholder stands for.
static PLACEHOLDERS: LazyLock<[(&str, String); 5]> = LazyLock::new(|| {
    let in_words = "(?i:now|today|yesterday|(?:last|this) (?:week|month|year))";
    let time = format!("{}|(?:on )?{}{}|{CLOCK}|{in_words}", time_ago(), date(), time_after_date());
    [
        (TIME, with_any_space(&time)),
        (DURATION, with_any_space(&format!(r"{DURATIONS}|\d+ ?{UNIT}"))),
        (NUMBER, r"-?\d+(?:[.,]\d+)*".into()),
        (WORD, "[\\w.,\u{aa}-\u{10ffff}-]+".into()),
        (ANY, ".*".into()),
    ]
});

/// The placeholder that `text` begins with.
pub fn placeholder_at(text: &str) -> Option<&'static str> {
    [TIME, DURATION, NUMBER, WORD, ANY].into_iter().find(|name| text.starts_with(name))
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    /// With the length of the plain text before the first placeholder, which rules out most lines.
    regex: Option<(usize, Regex)>,
}

impl Pattern {
    pub fn new(text: impl Into<String>) -> Self {
        let text: String = text.into();
        let (mut source, mut plain, mut end) = (String::new(), None, 0);
        for (start, _) in text.match_indices('{') {
            let Some((name, meaning)) = PLACEHOLDERS.iter().find(|(name, _)| text[start..].starts_with(name)) else {
                continue;
            };
            // A page may show the placeholder's own spelling.
            source += &format!("{}(?:{meaning}|{})", regex_lite::escape(&text[end..start]), regex_lite::escape(name));
            (plain, end) = (plain.or(Some(start)), start + name.len());
        }
        // One that is too large to compile is taken as plain text.
        let whole = |plain| Some((plain, Regex::new(&format!("^{source}{}$", regex_lite::escape(&text[end..]))).ok()?));
        Self { regex: plain.and_then(whole), text }
    }

    pub fn matches(&self, text: &str) -> bool {
        let fits = |(plain, regex): &(usize, Regex)| text.starts_with(&self.text[..*plain]) && regex.is_match(text);
        self.text == text || self.regex.as_ref().is_some_and(fits)
    }
}

fn starting_a_word(source: &str) -> Regex {
    Regex::new(&with_any_space(&format!(r"\b(?:{source})"))).expect("a valid expression")
}

/// Masks durations such as `7ms`, and times such as `1 minute ago`. Two loads of a page often agree on them by chance.
pub fn mask_elapsed(text: &str) -> Cow<'_, str> {
    static ELAPSED: LazyLock<Regex> = LazyLock::new(|| starting_a_word(&format!("({DURATIONS})|{}", time_ago())));
    if let Some(head) = text.strip_suffix("text: now") {
        return format!("{head}text: {TIME}").into();
    }
    // The search is slow, and most lines have nothing for it.
    if !text.contains(|c: char| c.is_ascii_digit()) && !text.contains("ago") && !text.contains("now") {
        return text.into();
    }
    ELAPSED.replace_all(text, |found: &Captures| if found.get(1).is_some() { DURATION } else { TIME })
}

/// Masks those, and also today's date and the time of day, which will read otherwise in a later run.
pub fn mask_times(text: &str, now: DateTime<Utc>) -> String {
    static MOMENT: LazyLock<Regex> =
        LazyLock::new(|| starting_a_word(&format!("({}){}|{CLOCK}", date(), time_after_date())));
    let text = mask_elapsed(text);
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return text.into();
    }
    // The site's zone is unknown. Most servers use one of these two, and the date in any zone is within a day of theirs.
    let (clocks, today) = ([now.naive_utc(), now.with_timezone(&Local).naive_local()], now.date_naive());
    let days = [today - Days::new(1), today, today + Days::new(1)];
    let masked = MOMENT.replace_all(&text, |found: &Captures| {
        let is_now = match found.get(1) {
            Some(date) => days.iter().any(|day| names_day(date.as_str(), *day)),
            None => clocks.iter().any(|clock| is_just_before(&found[0], *clock)),
        };
        if is_now { TIME } else { &found[0] }.to_owned()
    });
    masked.into()
}

fn numbers_in(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

fn names_day(text: &str, date: NaiveDate) -> bool {
    let (year, month, day) = (date.year().unsigned_abs(), date.month(), date.day());
    let has_month_name = text.contains(&date.format("%b").to_string());
    match numbers_in(text)[..] {
        [only] => has_month_name && only == day,
        [first, second] => has_month_name && [first, second] == [day, year],
        [first, second, third] => {
            let is_day_first_or_second = [[day, month], [month, day]].contains(&[first, second]);
            [first, second, third] == [year, month, day]
                || is_day_first_or_second && [year, year % 100].contains(&third)
        }
        _ => false,
    }
}

fn is_just_before(clock: &str, now: NaiveDateTime) -> bool {
    const HALF_DAY: u32 = 12 * 60;
    let [hour, minute, ..] = numbers_in(clock)[..] else { return false };
    (now.hour() * 60 + now.minute() + HALF_DAY - (hour * 60 + minute) % HALF_DAY) % HALF_DAY <= RECENT_MINUTES
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_tells_the_time_is_masked() {
        let now = "2027-01-04T10:53:00Z".parse().unwrap();
        let masked = [
            ("Page: 7ms Template: 0.25 s", "Page: {{duration}} Template: {{duration}}", "Page: 112ms Template: 1 s"),
            ("edited 1\u{a0}hour, 2\u{a0}minutes ago", "edited {{time}}", "edited yesterday"),
            ("Just now, by ada", "{{time}}, by ada", "3 weeks ago, by ada"),
            ("Jan. 4, 2027, 10:53 a.m. ada", "{{time}} ada", "March 12, 2027, noon ada"),
            ("at 2027-01-04T10:52:59Z.", "at {{time}}.", "at 2028-11-30T01:02:03Z."),
            ("Mon, 4 January 2027 or 1/4/27", "{{time}} or {{time}}", "Fri, 5 March 2027 or 3/5/27"),
            ("- text: now", "- text: {{time}}", "- text: 1 second ago"),
            ("It is 10:41 PM", "It is {{time}}", "It is 7:00 AM"),
        ];
        for (text, expected, later) in masked {
            assert_eq!(mask_times(text, now), expected);
            assert!([text, later].iter().all(|text| Pattern::new(expected).matches(text)), "{later}");
        }
        for steady in
            ["Pay now", "Due Mar 5, 2027", "Jan 4, 2020", "in 3 days", "v1.4.2", "$1,249.00", "5 items", "at 9:20"]
        {
            assert_eq!(mask_times(steady, now), steady);
        }
    }

    #[test]
    fn a_placeholder_takes_only_its_kind() {
        let fits = |pattern, text| Pattern::new(pattern).matches(text);
        assert!(fits("Total: ${{number}} (a+b)", "Total: $1,249.00 (a+b)") && fits("{{{word}}}", "{한-1}"));
        assert!(!fits("Total: ${{number}}", "Total: $NaN") && !fits("on {{time}}", "on Invalid Date"));
        assert!(!fits("{{word}} b", "a a b") && fits("{{any}} b", "a a b") && !fits("{{other}}", "a"));
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn masked_text_matches_what_it_was(text in r"(\{\{time\}\}|[{}(*\\ .:/한]|7|ms|Jan 4|10:50| ago|a day|-01-04|2027){0,8}") {
            prop_assert!(Pattern::new(mask_times(&text, "2027-01-04T10:53:00Z".parse().unwrap())).matches(&text));
        }
    }
}
