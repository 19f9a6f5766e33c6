//! Every time limit and interval that no option sets. A test shortens one by name: see [`engines::timeouts`].

engines::timeouts! {
    // The page

    /// A page that leaves a call unanswered for this long counts as busy.
    page_answer = secs(8);
    /// A frame of another site can be stuck on its own, and must not cost the whole page that long.
    frame_answer = secs(3);
    stuck_frame_answer = millis(200);
    /// A page that has answered nothing for this long is closed. Firefox's `prefs.txt` has a limit just above it.
    busy_page = secs(5 * 60);
    /// How long a call waits for a page that is known to be busy.
    busy_page_wait = secs(5);
    /// How long a page has to show that it is alive.
    page_ping = secs(2);
    script_interrupt = secs(5);
    /// How long a reply waits for a script that keeps the page from answering.
    blocking_script = secs(20);
    script_ping_interval = secs(1);
    longest_wait = secs(600);

    // Settling

    /// The longest that a reply waits.
    settle = secs(5);
    /// How long the browser may take to report a navigation that the page saw coming, if it comes at all.
    navigation_event = secs(1);
    /// The same for a new tab or a download, which need more of the browser.
    popup_or_download_event = secs(4);
    /// A round that took longer than this waited for work, which may have handed some on to another frame.
    idle_settle_round = millis(40);
    /// How long a reply waits for `load` once the document is parsed. Images can take for ever.
    load_event = millis(1500);
    /// How long it waits for a frame, script or style sheet, which may well be an advertisement's.
    subresource = secs(3);
    /// No event tells when a script that has arrived is run, or that a redirect's next request is about to start.
    after_subresource = millis(120);
    /// The network counts as idle after this long without a request.
    network_idle = millis(500);
    /// How long a reply waits for a download to finish, and for a new tab's site to answer.
    download_wait = secs(5);
    popup_url = secs(5);
    /// And then for a tab that is still blank: its opener may yet fill it, and the browser closes one that led to a download.
    blank_popup = secs(1);

    // Input

    /// Some fields are read-only only until they have the focus. The rest stay so, and waiting longer would not help.
    read_only_field = secs(1);
    /// How long an element that slipped from under a press has to be ready for the release.
    pointer_release = millis(1500);
    /// How long after a click has settled the browser may take to report the file chooser that it opened.
    file_chooser = secs(2);
    /// How long after taking the files the browser may take to pass them on. It reads a folder first.
    upload_delivery = secs(15);
    /// Longer than any upload, which ends the wait itself.
    upload_receipt = secs(3600);

    // Browsers and sessions

    /// A first start on a busy machine can take many times the usual second or three.
    browser_start = secs(90);
    /// A browser with a persistent profile needs this to write it out on a busy machine.
    browser_close = secs(12);
    tab_command = secs(15);
    engine_command = secs(10);
    download_poll = millis(200);
    download_cancel = secs(10);
    proxy_check = secs(10);
    proxy_check_poll = millis(10);
    trace_screenshot = secs(5);
    trace_page = secs(8);
    /// Texts with nothing in common end the search here, with an alignment that is right but coarse.
    text_alignment = secs(2);
    doctor_start = secs(60);
    doctor_step = secs(10);

    // Storage state

    state_save = secs(15);
    /// Storage state is saved this long after a call, so that a burst of calls costs one save.
    save_delay = secs(2);
    /// A save that has waited this long for its turn takes the cookies meanwhile. A call of usual length is left alone.
    save_turn = secs(3);
    longest_save_pause = secs(60);
    /// Bounds what a crash can lose of a login that no call caused.
    save_interval = secs(4);
    /// A tab that is stuck or shows a dialog doesn't answer; the helper page is tried next.
    open_tab_storage = secs(2);
    helper_page_close = secs(5);

    // Hand-off and the vault

    handoff_activate = secs(2);
    handoff_input = secs(15);
    handoff_reload = secs(30);
    human_page_body = secs(30);
    vault_link = secs(10 * 60);

    // MCP

    roots_answer = secs(10);
    parent_poll = secs(1);
    client_ping = secs(4);
    progress_interval = secs(1);

    // HTTP

    /// For the headers of a connection's first request.
    first_headers = secs(10);
    /// For those of a later one. It also ends an idle connection, so it is above the two minutes for which proxies keep one.
    later_headers = secs(150);
    request_body = secs(120);
    small_request_body = secs(10);
    wrong_token_window = secs(60);
    sweep_interval = secs(1);
    file_link = secs(15 * 60);
    proxy_connect = secs(25);
    /// How long one address has before the next is tried beside it (RFC 8305).
    connection_attempt_delay = millis(250);

    // OAuth

    pending_login = secs(15 * 60);
    authorization_code = secs(5 * 60);
    refresh_token = secs(30 * 86_400);
    oauth_fetch = secs(15);
}
