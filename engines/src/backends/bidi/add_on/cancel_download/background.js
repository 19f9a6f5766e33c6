/* exported cancelDownload */

/**
 * The whole of an add-on, which removes itself when it is done.
 *
 * @param {any} browser The WebExtension API.
 * @param {string} path Where the download would be saved.
 */
async function cancelDownload(browser, path) {
  try {
    for (const { id, filename } of await browser.downloads.search({ state: "in_progress" })) {
      if (filename === path) await browser.downloads.cancel(id);
    }
  } finally {
    await browser.management.uninstallSelf();
  }
}
