//! The log on stderr. Whoever logs, and whatever they quote, an event is one line of bounded length.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    io::{self, Write},
};

use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

/// In characters. Only lines that quote a browser's output come near it.
const LONGEST_LINE: usize = 1000;
/// The same for what a command prints, which may quote a step with all its arguments.
pub(crate) const LONGEST_PRINTED_LINE: usize = 4000;

/// Libraries stay at warnings even with `--debug`: their debug lines hold whole requests, passwords included.
pub fn start(ours: Level) {
    let targets = Targets::new().with_default(Level::WARN).with_targets([("browser_mcp", ours), ("engines", ours)]);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(Event::default))
        .with(targets)
        .init();
    // The message of a panic may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            print(&backtrace.to_string());
        }
    }));
}

/// Writes a message of one or more lines to stderr, bypassing the log's format and filter.
pub(crate) fn print(message: &str) {
    let lines: String = message.lines().map(|text| line(text, LONGEST_PRINTED_LINE)).collect();
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// One line with its break, which can't pass for one of the commands that CI runners read in a program's output.
pub(crate) fn line(text: &str, most: usize) -> String {
    let line = escaped(text, most).replace("##[", "## [").replace("##vso[", "## vso[") + "\n";
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

/// Escapes the characters that could break a line, control a terminal or reorder text, and cuts the result after `most`
/// characters.
pub(crate) fn escaped(text: &str, most: usize) -> String {
    let (mut line, mut length) = (String::new(), 0);
    for character in text.chars() {
        let is_control = character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        length += if is_control { character.escape_default().len() } else { 1 };
        match is_control {
            _ if length > most => return line + "…",
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}

/// Gathers one event, and writes it when dropped.
#[derive(Default)]
struct Event(Vec<u8>);

impl Write for Event {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let text = String::from_utf8_lossy(self.0.strip_suffix(b"\n").unwrap_or(&self.0));
        let _ = io::stderr().write_all(line(&text, LONGEST_LINE).as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(escaped("한 \"a\"\r\n\x1b[2J\u{85}\u{202e}", 99), r#"한 "a"\r\n\u{1b}[2J\u{85}\u{202e}"#);
        assert_eq!([escaped("ab\n", 4), escaped("ab\n", 3)], [r"ab\n", "ab…"]);
        assert_eq!(line(" ::error::a ##[error]b", 99), " : :error::a ## [error]b\n");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_text_is_one_short_line(text in r"[\x00-\xa0\u{2028}\u{2029}한😀]{0,40}", most in 0..40_usize) {
            let line = escaped(&text, most);
            prop_assert!(line.chars().count() <= most + 1);
            let breaks = |c: char| c.is_control() || ['\u{2028}', '\u{2029}'].contains(&c);
            prop_assert!(!line.contains(breaks));
        }
    }
}
