//! The names that a script may use and still only read. Each list is parted by white space.

/// A script that has one waits, checks something, or changes something.
pub const ACTING_KEYWORDS: &str = "await class debugger delete eval import super this throw with yield";

pub const KEYWORDS: &str = "async break case catch const continue default do else false finally for function if in \
    instanceof let new null of return switch true try typeof undefined var void while";

pub const WINDOWS: &str = "window globalThis self";

/// Any other global is the page's own, and its methods may do anything, whatever they are called.
pub const GLOBALS: &str = "CSS Infinity JSON Math NaN Node Object console devicePixelRatio document element history \
    innerHeight innerWidth localStorage location navigator pageXOffset pageYOffset performance screen scrollX scrollY \
    sessionStorage";

/// Globals that may be called, with or without `new`.
pub const FUNCTIONS: &str = "Array Boolean Date Map Number RegExp Set String URL URLSearchParams atob btoa decodeURI \
    decodeURIComponent encodeURI encodeURIComponent getComputedStyle getSelection isFinite isNaN matchMedia parseFloat \
    parseInt";

/// Those that only read, whatever they are given.
pub const STATIC_METHODS: &str = "Array.from Array.isArray CSS.escape CSS.supports Date.now Date.parse JSON.parse \
    JSON.stringify Math.abs Math.ceil Math.floor Math.max Math.min Math.round Number.isInteger Object.entries \
    Object.fromEntries Object.keys Object.values console.log performance.now";

/// Those that only read, on the objects of the language and the DOM.
pub const METHODS: &str = "at charAt checkVisibility closest concat contains elementFromPoint elementsFromPoint endsWith \
    entries every filter find findIndex findLast flat flatMap forEach get getAll getAttribute getAttributeNames \
    getBoundingClientRect getClientRects getElementById getElementsByClassName getElementsByName getElementsByTagName \
    getEntries getEntriesByName getEntriesByType getItem getPropertyValue getRootNode getTime has hasAttribute hasFocus \
    includes indexOf item join key keys lastIndexOf map match matchAll matches padEnd padStart querySelector \
    querySelectorAll reduce repeat replaceAll slice some split startsWith substr substring test toFixed toISOString \
    toJSON toLocaleString toLowerCase toReversed toSorted toString toUpperCase trim trimEnd trimStart values";

/// These change a list, which is harmless if the script has made that list.
pub const LIST_CHANGES: &str = "pop push reverse shift sort unshift";

pub const LIST_MAKERS: &str = "concat entries filter flat flatMap from keys map slice split values";

pub fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|each| each == name)
}
