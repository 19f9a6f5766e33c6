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
    // Processes

    /// How long a process's last output and its exit may lag behind other signs of its death.
    exit_lag = millis(250);
    /// How long killed processes get to go before their folder is removed regardless.
    kill_wait = secs(3);
    /// How often a control port is checked for other programs. Less than a browser takes to open a page.
    #[cfg(target_os = "linux")]
    port_watch = millis(100);
    /// The kernel may take this long to acknowledge that a connection was closed.
    #[cfg(target_os = "linux")]
    delayed_ack = millis(250);
    /// How often we try a port that a new process is about to listen on.
    listen_poll = millis(5);

    // Several back ends

    /// A tab of the user's that takes longer to answer is asleep or busy.
    idle_tab_answer = secs(1);
    /// The "second" by which a silent browser is timed. It counts as frozen after 12.
    heartbeat = secs(1);
    file_upload = secs(30);
    /// How far apart a download's first sign and the end of its navigation may be.
    download_notice = secs(3);
    /// How long a page has to say which history entry it shows, or to show that a step has moved one of its frames.
    history_step = secs(2);
    /// After this long, the size of the window's border is measured again.
    resize_attempt = millis(500);
    /// At most 25 pictures a second.
    screencast_min_gap = millis(40);
    /// Polling slows down to this while nothing changes.
    screencast_max_gap = millis(400);
    screencast_capture = secs(10);
    /// For a command to Chromium that no caller waits for.
    background_command = secs(30);

    // CDP

    /// A frame that is out of sight or forbids scripts never calls back.
    animation_frame = millis(500);
    /// The browser skips frames while others are unacknowledged, even the last of a movement. Starting again brings it.
    screencast_restart = millis(120);
    /// Nothing wakes the screencast's reader when the page ends.
    screencast_page_check = secs(1);

    // BiDi

    firefox_address_poll = millis(10);
    start_cache_poll = millis(500);
    /// The reply to a subscription waits for every tab, even one that is stuck. The others send events by then.
    subscribe = secs(3);
    cache_restore_poll = millis(100);
    session_end = secs(3);
    /// How often the file of a download whose page has closed is looked at.
    orphan_download_poll = millis(200);
    /// How long after a call has lost its document the browser may take to say why.
    lost_document_cause = secs(2);
    close_repeat = secs(1);

    // WebKit

    webkit_ready_poll = millis(20);
    webkit_filter = secs(10);
    webkit_busy_poll = millis(20);
    webkit_idle_poll = millis(300);
    /// How long after a call the browser still counts as busy.
    webkit_busy = secs(1);
    /// How long the exit of the process, which says more, may lag behind the end of its connection.
    webkit_exit_lag = millis(300);
    webkit_resize_poll = millis(3);
    /// A popup may show a dialog, and wait for a person, before it can be prepared.
    page_setup = secs(24 * 60 * 60);
    scheduled_navigation = secs(60 * 60);
    /// How long a navigation that has begun may take to send its request, or a step in history to move a frame.
    document_request = secs(1);
    error_page = secs(2);
    earlier_input = secs(2);
    crash_recovery = secs(30);
    /// A page that takes longer to read its mark is dead, stuck or showing a dialog.
    pairing_mark = millis(500);
    /// An empty file that has been left alone for this long is a download.
    empty_download = millis(120);
    /// How long after closing a download's file WebKit may take to move or delete its decoy.
    download_result = secs(1);
    /// How long the size limit waits for a cancelled download's next write.
    cancelled_download = secs(1);

    // WebDriver sessions

    endpoint_status = secs(10);
    /// For asking what became of a session or window, after a command has failed.
    endpoint_inquiry = secs(3);
    /// How long a full Grid has to free a slot, such as one that we have just given back.
    grid_full = secs(3);
    grid_full_poll = millis(200);
    overdue_session_poll = secs(1);
    grid_download = secs(120);
    /// A request that we gave up on may still be granted, for as long as a Grid keeps it in its queue.
    session_request = secs(600);
    session_delete = secs(20);
    /// How long deleting a session waits for commands under way, which a stuck page never answers.
    last_commands = secs(4);

    // Classic WebDriver

    classic_busy_poll = millis(40);
    /// Also keeps a Grid from timing the session out.
    classic_idle_poll = millis(500);
    /// How long after a call the browser still counts as busy.
    classic_busy = millis(1500);
    classic_poll_round = secs(2);
    classic_window_command = secs(10);
    /// An endpoint that has answered nothing for this long is given up.
    endpoint_silence = secs(45);
    classic_next_frame = secs(4);
    classic_resize_poll = millis(5);
    /// While a call waits for a navigation, or for a dialog to close.
    classic_wait_poll = millis(10);
    /// How long the browser has to show that it has begun to navigate, or still is.
    navigation_stall = secs(1);
    /// When a page's own navigation stops holding calls back, if nothing shows how it ended. Longer than replies wait.
    unseen_navigation_end = secs(6);
    /// A page that is still loading after this long is no longer watched closely.
    load_polling = secs(30);
    /// WebKit never answers a script that reaches it as a document is replaced, so one is sent again after this long.
    script_resend = millis(1500);
    /// Drivers add presses at one place up to a double click if they come within half a second, and take no count from us.
    double_click = millis(520);
}
