//! Tells from its text that a script only reads, so that a flow can do without it. Watching it run would miss what it
//! changes in the page's own variables. Whatever is not known to be harmless counts as a change.

mod names;
mod tokens;

use std::collections::HashSet;

use self::{
    names::*,
    tokens::Token::{self, Literal, Sign, Word},
};

/// A longer one is no mere look, and brackets are matched anew for each use.
const LONGEST_SCRIPT: usize = 10_000;

pub fn only_reads(source: &str) -> bool {
    let tokens = Some(source).filter(|source| source.len() <= LONGEST_SCRIPT).and_then(tokens::tokens);
    tokens.is_some_and(|tokens| Script::new(&tokens).only_reads())
}

struct Script<'a> {
    tokens: &'a [Token<'a>],
    /// The names that it declares.
    locals: HashSet<&'a str>,
    /// The constants among them that hold a list or an object of its own making.
    fresh: HashSet<&'a str>,
    /// Where each `=` of a declaration is.
    initializers: HashSet<usize>,
}

impl<'a> Script<'a> {
    fn new(tokens: &'a [Token<'a>]) -> Self {
        let mut script = Self { tokens, locals: HashSet::new(), fresh: HashSet::new(), initializers: HashSet::new() };
        for (at, token) in tokens.iter().enumerate() {
            match token {
                _ if script.is_property(at) => {}
                Word("const" | "let" | "var") => script.declare_variables(at),
                Word("function" | "catch") => {
                    let is_named = matches!(script.after(at, 1), Word(_));
                    let parameters = at + 1 + usize::from(is_named);
                    if script.after(parameters, 0) == Sign("(") {
                        script.declare(at + 1, script.partner(parameters));
                    }
                }
                Sign("=>") if at > 0 => script.declare(script.partner(at - 1), at - 1),
                _ => {}
            }
        }
        script
    }

    fn before(&self, at: usize, by: usize) -> Token<'a> {
        at.checked_sub(by).map_or(Sign(";"), |at| self.after(at, 0))
    }

    fn after(&self, at: usize, by: usize) -> Token<'a> {
        self.tokens.get(at + by).copied().unwrap_or(Sign(";"))
    }

    fn is_property(&self, at: usize) -> bool {
        matches!(self.before(at, 1), Sign("." | "?."))
    }

    /// The other bracket of the pair. Any other token is its own partner.
    fn partner(&self, at: usize) -> usize {
        let step = |at: usize| match self.after(at, 0) {
            Sign("(" | "[" | "{" | "${") => 1,
            Sign(")" | "]" | "}") => -1,
            _ => 0,
        };
        let mut depth = 0;
        let closes = |each: &usize| {
            depth += step(*each);
            depth == 0
        };
        let found = if step(at) < 0 { (0..=at).rev().find(closes) } else { (at..self.tokens.len()).find(closes) };
        found.unwrap_or(at)
    }

    /// Takes the names of a pattern or a list of parameters, without its keys and default values.
    fn declare(&mut self, from: usize, to: usize) {
        for at in from..=to {
            let is_bound = at == from || matches!(self.before(at, 1), Sign("(" | "[" | "{" | "," | ":" | "..."));
            match self.after(at, 0) {
                Word(name) if is_bound && self.after(at, 1) != Sign(":") => drop(self.locals.insert(name)),
                _ => {}
            }
        }
    }

    fn declare_variables(&mut self, keyword: usize) {
        let mut at = keyword;
        loop {
            let end = self.partner(at + 1);
            self.declare(at + 1, end);
            if self.after(end, 1) == Sign("=") {
                self.initializers.insert(end + 1);
                let is_literal = matches!(self.after(end, 2), Sign("[" | "{"))
                    && matches!(self.after(self.partner(end + 2), 1), Sign(";" | ",") | Word(_));
                if let (Word(name), Word("const"), true) = (self.after(end, 0), self.tokens[keyword], is_literal) {
                    self.fresh.insert(name);
                }
            }
            at = end + 1;
            while !matches!(self.after(at, 0), Sign("," | ";" | ")" | "]" | "}")) {
                at = self.partner(at) + 1;
            }
            if self.after(at, 0) != Sign(",") {
                return;
            }
        }
    }

    fn only_reads(&self) -> bool {
        let places = || 0..self.tokens.len();
        let uses_page_code = places().any(|at| self.is_page_global(at));
        // A script whose value is a function has that called.
        let may_name_function = self.tokens.iter().all(|token| matches!(token, Word(_) | Sign("." | "?." | ";")));
        let is_harmless = |at: usize| match self.tokens[at] {
            Word(_) if self.is_property(at) => true,
            Word("new") => matches!(self.after(at, 1), Word(name) if is_in(FUNCTIONS, name)),
            Word(word) => !is_in(ACTING_KEYWORDS, word),
            Sign("(") => self.is_harmless_call(at, uses_page_code),
            Sign("`") => !self.follows_value(at),
            Sign("=") => self.initializers.contains(&at) || self.assigns_own(at),
            Sign("++" | "--") if self.follows_value(at) => self.is_own_place(at - 1),
            Sign("++" | "--") => self.is_own_place(at + 1) && !matches!(self.after(at, 2), Sign("." | "[")),
            Sign("<<=" | ">>=" | "\\") => false,
            _ => true,
        };
        !(uses_page_code && may_name_function) && places().all(is_harmless)
    }

    fn follows_value(&self, at: usize) -> bool {
        match self.before(at, 1) {
            Word(word) => !is_in(KEYWORDS, word) || self.is_property(at - 1),
            previous => matches!(previous, Sign(")" | "]" | "?.") | Literal),
        }
    }

    fn is_global(&self, at: usize) -> bool {
        !self.is_property(at) || matches!(self.before(at, 2), Word(owner) if is_in(WINDOWS, owner))
    }

    fn is_page_global(&self, at: usize) -> bool {
        let Word(name) = self.tokens[at] else { return false };
        let is_key = matches!(self.before(at, 1), Sign("{" | ",")) && self.after(at, 1) == Sign(":");
        let is_known = match is_in(WINDOWS, name) {
            true => matches!(self.after(at, 1), Sign("." | "?.")),
            false => [KEYWORDS, GLOBALS, FUNCTIONS].iter().any(|list| is_in(list, name)),
        };
        self.is_global(at) && !is_key && !is_known && (self.is_property(at) || !self.locals.contains(name))
    }

    /// Also true of a bracket that calls nothing.
    fn is_harmless_call(&self, at: usize, uses_page_code: bool) -> bool {
        match self.before(at, 1) {
            _ if !self.follows_value(at) => true,
            Word(name) if self.is_global(at - 1) => {
                is_in(FUNCTIONS, name) || !uses_page_code && self.is_own_function(name)
            }
            Word(name) => {
                let is_static =
                    matches!(self.before(at, 3), Word(owner) if is_in(STATIC_METHODS, &format!("{owner}.{name}")));
                // `Array.from` calls its second argument.
                is_static && (name != "from" || !uses_page_code) || !uses_page_code && self.is_reading_method(name, at)
            }
            // A function that is written in place, or the statement after a condition.
            Sign(")") => {
                let start = self.partner(at - 1);
                let is_function = self.before(at, 2) == Sign("}") || self.starts_function(start + 1);
                is_function && !self.follows_value(start) || matches!(self.before(start, 1), Word("if" | "for"))
            }
            _ => false,
        }
    }

    fn starts_function(&self, at: usize) -> bool {
        matches!(self.after(at, 0), Word("function" | "async")) || self.after(self.partner(at), 1) == Sign("=>")
    }

    fn is_own_function(&self, name: &str) -> bool {
        (0..self.tokens.len()).filter(|&at| self.tokens[at] == Word(name)).any(|at| {
            self.before(at, 1) == Word("function")
                || self.initializers.contains(&(at + 1)) && self.starts_function(at + 2)
        })
    }

    /// `at` is the bracket of the call.
    fn is_reading_method(&self, name: &str, at: usize) -> bool {
        let Some(owner) = at.checked_sub(3) else { return false };
        match self.tokens[owner] {
            // Those of `location` and `classList` change the page.
            owner if name == "replace" => {
                owner != Word("classList") && (self.after(at, 1), self.after(at, 2)) == (Literal, Sign(","))
            }
            _ if !is_in(LIST_CHANGES, name) => is_in(METHODS, name),
            Sign("]") => !self.follows_value(self.partner(owner)),
            Sign(")") => matches!(self.before(self.partner(owner), 1), Word(maker) if is_in(LIST_MAKERS, maker)),
            _ => self.is_fresh(owner),
        }
    }

    fn is_fresh(&self, at: usize) -> bool {
        !self.is_property(at) && matches!(self.after(at, 0), Word(name) if self.fresh.contains(name))
    }

    /// `at` is the `=`, which may end an operator such as `+=`.
    fn assigns_own(&self, at: usize) -> bool {
        let is_operator = |token: &Token| matches!(token, Sign("+" | "-" | "*" | "/" | "|" | "&" | "?"));
        self.tokens[..at].iter().rposition(|token| !is_operator(token)).is_some_and(|end| self.is_own_place(end))
    }

    /// Whether what ends there is a variable of the script's, or a member of an object that it has made.
    fn is_own_place(&self, end: usize) -> bool {
        match self.after(end, 0) {
            Word(_) if self.is_property(end) => end.checked_sub(2).is_some_and(|owner| self.is_fresh(owner)),
            Word(name) => self.locals.contains(name),
            Sign("]") => self.partner(end).checked_sub(1).is_some_and(|owner| self.is_fresh(owner)),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::only_reads;

    #[test]
    fn a_look_at_the_page_only_reads() {
        for script in [
            "document.title",
            "() => window.scrollY / 2 >= innerHeight",
            "(el) => getComputedStyle(el).color // el.click()",
            "JSON.stringify(window.appState.cart)",
            "localStorage.getItem('a = b') ?? document.cookie",
            "[...document.querySelectorAll('a')].map((a, i) => ({ text: `${i}: ${a.innerText.trim()}` })).sort()",
            "const { x, y } = element.getBoundingClientRect(), sum = x + y; Math.round(sum)",
            "const all = []; for (let i = 0; i < 3; i++) all.push(document.links[i].href); all",
            "(() => { const seen = {}; for (const a of document.links) seen[a.host] = 1; return seen })()",
            "const text = (e) => e.textContent.replace(/['/]\\s+/g, ' '); text(document.body)",
            "new URL(location.href).searchParams.get('q')",
        ] {
            assert!(only_reads(script), "{script}");
        }
    }

    #[test]
    fn whatever_may_change_or_await_something_does_not() {
        let scripts = "document.title = 'a' ¦ element.value += 'a' ¦ count++ ¦ ++window.count ¦ flag = true ¦ \
            window['a'] ||= 1 ¦ delete window.a ¦ document.cookie = 'a=1' ¦ localStorage.setItem('a', 1) ¦ \
            localStorage.a = 1 ¦ fetch('/a') ¦ new Image ¦ location.replace('/a') ¦ location = '/a' ¦ history.back() ¦ \
            scrollTo(0, 9) ¦ element.focus() ¦ element.classList.replace('a', 'b') ¦ element['click']() ¦ \
            element.click?.() ¦ (element.click)() ¦ `${element.remove()}` ¦ html`a` ¦ app.reset ¦ socket.join('a') ¦ \
            const s = window.socket; s.join('a') ¦ const w = window; w.api.get('/a') ¦ [1].forEach(alert) ¦ \
            const f = element.onclick; f() ¦ dataLayer.push(1) ¦ const list = element.items; list.sort() ¦ \
            const [a] = [element]; a.id = 1 ¦ const all = [element]; all[0].id = 1 ¦ [element.id] = ['a'] ¦ \
            const a = [element][0]; a.id = 1 ¦ await 1 ¦ new Promise((done) => setTimeout(done, 9)) ¦ \
            if (!element.id) throw 1 ¦ Object.assign(element, {}) ¦ 'open";
        for script in scripts.split('¦') {
            assert!(!only_reads(script), "{script}");
        }
    }

    proptest! {
        #[test]
        fn no_text_causes_a_panic(script in r"(const |function|=>|\$\{|\+\+|a|push|[ =.,()\[\]{}`'/\\한]){0,14}") {
            only_reads(&script);
        }
    }
}
