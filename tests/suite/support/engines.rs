//! Runs a test on every engine or on one, within a time limit.

use std::time::Duration;

/// Far above what any test needs, so that only a hang reaches it.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// Makes the tests `name::chromium`, `name::firefox` and `name::webkit` of each `async fn name(engine: EngineKind)`.
macro_rules! on_every_engine {
    ($($(#[$attribute:meta])* $name:ident),+ $(,)?) => {$(
        mod $name {
            $crate::support::on_engine!(@test chromium $(#[$attribute])* $name);
            $crate::support::on_engine!(@test firefox $(#[$attribute])* $name);
            $crate::support::on_engine!(@test webkit $(#[$attribute])* $name);
        }
    )+};
}

/// The same for a slow test of code that seldom changes. Only `make conformance` runs it on Firefox and WebKit.
macro_rules! on_chromium_in_ci {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            $crate::support::on_engine!(@test chromium $name);
            $crate::support::on_engine!(@test firefox #[ignore = "run by `make conformance`"] $name);
            $crate::support::on_engine!(@test webkit #[ignore = "run by `make conformance`"] $name);
        }
    )+};
}

/// The same on one engine, for what no engine has a part in: `on_engine!(chromium: name)`. Chromium is the cheapest.
macro_rules! on_engine {
    ($engine:ident: $($name:ident),+ $(,)?) => {$(
        mod $name {
            $crate::support::on_engine!(@test $engine $name);
        }
    )+};
    (@test $engine:ident $(#[$attribute:meta])* $name:ident) => {
        #[test]
        $(#[$attribute])*
        fn $engine() {
            $crate::support::run_with_time_limit(super::$name(stringify!($engine).parse().unwrap()));
        }
    };
}
pub(crate) use {on_chromium_in_ci, on_engine, on_every_engine};

pub fn run_with_time_limit(test: impl Future<Output = ()>) {
    run_within(TIME_LIMIT, test);
}

pub fn run_within(limit: Duration, test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(limit, Box::pin(test)).await.expect("the test hung") });
}
