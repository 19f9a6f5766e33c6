// Wagtail: Django's forms, with a React sidebar, Stimulus controllers and the Draft.js editor.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { button, field, link, tab } from "../elements.js";
import { EMAIL, PASSWORD, USER, fetchText, inPython, installFromPypi, run } from "./launcher.js";

/** @param {import("./launcher.js").Place} place */
const manage = ({ folder }) => [inPython("python"), join(folder, "manage.py")];

const [BODY, INTRO, DESCRIPTION] = ["Sow rocket in September.", "Leaves for cold months", "What to sow in autumn"];
const ADDRESS = "http://localhost/winter-salads/";

const SETTINGS = `
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
# Otherwise an autosave that meets a click on Publish ends in "database is locked".
DATABASES["default"]["OPTIONS"] = {"transaction_mode": "IMMEDIATE"}
`;

const MODEL = `

from wagtail.fields import RichTextField


class ArticlePage(Page):
    intro = models.CharField(max_length=250, blank=True)
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + ["intro", "body"]
    template = "home/article.html"
`;

const TEMPLATE = `{% load wagtailcore_tags %}<!doctype html><title>{{ page.title }}</title>
<meta name="description" content="{{ page.search_description }}">
<h1>{{ page.title }}</h1><p>{{ page.intro }}</p>{{ page.body|richtext }}
`;

const DATA = `
from django.contrib.auth.models import User
from django.core.management import call_command
from home.models import ArticlePage, HomePage

call_command("makemigrations", "home")
call_command("migrate")
User.objects.create_superuser("${USER}", "${EMAIL}", "${PASSWORD}")
for plant in ["basil", "beans", "leeks", "mint", "peas", "roses", "sage", "thyme"]:
    HomePage.objects.get().add_child(instance=ArticlePage(title=f"Growing {plant}"))
`;

/** @type {import("./launcher.js").App} */
export default {
  id: "wagtail",
  name: "Wagtail",
  install: () => installFromPypi("wagtail", "8.1.1"),

  prepare(place) {
    run([inPython("wagtail"), "start", "garden", place.folder]);
    appendFileSync(join(place.folder, "garden/settings/dev.py"), SETTINGS);
    appendFileSync(join(place.folder, "home/models.py"), MODEL);
    appendFileSync(join(place.folder, "home/templates/home/article.html"), TEMPLATE);
    run([...manage(place), "shell", "--command", DATA]);
  },

  command: (place) => [...manage(place), "runserver", "--noreload", `127.0.0.1:${place.port}`],

  // Django imports views and compiles templates when they are first asked for.
  async warmUp({ origin }) {
    const token = "x".repeat(32);
    const login = await fetch(`${origin}/admin/login/`, {
      method: "POST",
      redirect: "manual",
      headers: { cookie: `csrftoken=${token}` },
      body: new URLSearchParams({ username: USER, password: PASSWORD, csrfmiddlewaretoken: token }),
    });
    assert.equal(login.status, 302);
    const cookies = login.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
    for (const path of ["login/", "pages/3/", "pages/add/home/articlepage/3/", "redirects/add/"]) {
      await fetchText(`${origin}/admin/${path}`, { headers: { cookie: cookies.join("; ") } });
    }
  },

  // Writes and publishes an article, then redirects an old address to it.
  task: [
    { open: "/admin/", effect: "Sign in to Wagtail" },
    { type: field(/^Username/, "#id_username"), text: USER, effect: USER },
    { type: field(/^Password/, "#id_password"), text: PASSWORD, submit: true, effect: "editor guide" },
    { click: button(/^Pages$/, ".sidebar-page-explorer-item button"), effect: "Home" },
    { click: link(/^Home/, ".c-page-explorer__item__link"), effect: "Growing thyme" },
    { click: link(/^Add child page$/, "header [href$='/3/add_subpage/']"), effect: "Choose which type" },
    { click: link(/^Article page$/, "[href*='add/home/articlepage']"), effect: "Save draft" },
    { type: { ...field(undefined, "[contenteditable=true]"), last: true }, text: BODY, effect: BODY },
    { type: field(/^(Page t|T)itle/, "#id_title"), text: "Winter salads", effect: "Winter salads" },
    { type: field(/^Intro/, "#id_intro"), text: INTRO, effect: INTRO },
    { click: tab(/^Promote/, "#tab-label-promote"), effect: "Meta description" },
    { type: field(/^Meta description/, "#id_search_description"), text: DESCRIPTION, effect: DESCRIPTION },
    { click: button(/^More actions$/, "footer .w-dropdown__toggle"), effect: "Submit to Moderators" },
    { click: button(/^Publish$/, "[name=action-publish]"), effect: "View live" },
    { click: button(/^Settings$/, ".sidebar-sub-menu-item > button:has(.icon-cogs)"), effect: "Redirects" },
    { click: link(/^Redirects$/, "[href='/admin/redirects/']"), effect: "No redirects have" },
    { click: link(/^Add redirect$/, "[href$='/redirects/add/']"), effect: "Redirect from" },
    { type: field(/^Redirect from/, "#id_old_path"), text: "/lettuce", effect: "/lettuce" },
    { type: field(/^Redirect to any/, "#id_redirect_link"), text: ADDRESS, submit: true, effect: "' added." },
  ],

  async verify({ origin }) {
    const page = await fetchText(`${origin}/winter-salads/`);
    for (const text of [BODY, INTRO, DESCRIPTION]) assert.ok(page.includes(text), `the article lacks "${text}"`);
    const moved = await fetch(`${origin}/lettuce`, { redirect: "manual" });
    assert.equal(moved.headers.get("location"), ADDRESS);
  },
};
