//! Every time limit and interval of the back ends.

/// Declares time limits, as in `page_answer = secs(8);`. Each becomes a function that returns its `Duration`.
///
/// A debug build lets a test shorten one through the environment: `TEST_TIMEOUT_page_answer=500` is 500 ms.
#[macro_export]
macro_rules! timeouts {
    ($($(#[$doc:meta])* $name:ident = $unit:ident($count:expr);)+) => {$(
        $(#[$doc])*
        pub fn $name() -> std::time::Duration {
            if cfg!(debug_assertions) && let Ok(millis) = std::env::var(concat!("TEST_TIMEOUT_", stringify!($name))) {
                return std::time::Duration::from_millis(millis.parse().expect("a number of milliseconds"));
            }
            $crate::timeouts!(@$unit $count)
        }
    )+};
    (@secs $count:expr) => { std::time::Duration::from_secs($count) };
    (@millis $count:expr) => { std::time::Duration::from_millis($count) };
}

timeouts! {
    /// How long after dropping a navigation a browser may take to show that it was a download.
    download_notice = secs(3);
}
