//! Runs one test on each engine.

use std::time::Duration;

/// Far above what any test needs, so that only a hang reaches it.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// Makes the tests `name::chromium`, `name::firefox` and `name::webkit` of each `async fn name(engine: EngineKind)`.
macro_rules! on_every_engine {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn chromium() {
                $crate::support::run_with_time_limit(super::$name(::engines::EngineKind::Chromium));
            }

            #[test]
            fn firefox() {
                $crate::support::run_with_time_limit(super::$name(::engines::EngineKind::Firefox));
            }

            #[test]
            fn webkit() {
                $crate::support::run_with_time_limit(super::$name(::engines::EngineKind::WebKit));
            }
        }
    )+};
}
pub(crate) use on_every_engine;

pub fn run_with_time_limit(test: impl Future<Output = ()>) {
    run_within(TIME_LIMIT, test);
}

pub fn run_within(limit: Duration, test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(limit, Box::pin(test)).await.expect("the test hung") });
}
