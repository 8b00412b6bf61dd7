//! Pages that stand in for the one asked for, and real pages that look like them.

use creel_shared::reading::Reader;
use creel_shared::response::Redirect;

use crate::harness::{HTML, Site, fetch};

pub const PASSWORD: &str = "<form><input name=user><input type=password><button>Go</button></form>";
const BANNER: &str = "<div class=cookie-banner><h2>We value your privacy</h2><p>We use cookies.</p>\
                      <form action=/consent><button>Accept all</button></form></div>";
pub const SHELL: &str = "<title>Shop</title><div id=root></div><script src=/main.js></script>";

/// Its rows say nothing about which pages are real.
fn any_page() -> Site {
    Site::new("", "", "url.meta = 'url'")
}

pub fn menu() -> String {
    format!("<nav>{}</nav>", "<a href=/shelf>Another shelf of things</a> ".repeat(150))
}

#[track_caller]
pub fn assert_all(verdict: &str, word: &str, pages: &[&str]) {
    let site = any_page();
    let read = pages.iter().map(|page| (site.verdict(200, HTML, page), page));
    let wrong: Vec<_> = read.filter(|(found, _)| !found.starts_with(verdict) || !found.contains(word)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn redirected(to: &str, page: &str) -> String {
    let mut fetch = fetch(200, HTML, page.as_bytes());
    fetch.redirects.push(Redirect { status: 302, to: to.parse().unwrap() });
    let reading = any_page().parser.read(&fetch, &page.as_bytes().into(), &Default::default());
    reading.reason().map_or("ok".to_owned(), |reason| format!("{}: {reason}", reading.verdict_name()))
}

#[test]
fn captchas_and_challenges_are_blocked() {
    let pages = [
        "<form><img src=/captcha.png><input name=answer></form>",
        "<h1>shop.example</h1><p>Press &amp; Hold to confirm you are a human (and not a bot).",
        "<p>Potvrďte, že nejste robot.",
        "<h1>404</h1><p>Verify you are human.",
        &format!("{}<main><h1>Security check</h1></main>", menu()),
    ];
    assert_all("blocked", "captcha", &pages);
    assert_all("blocked", "challenge", &["<title>Just a moment…</title>", "<script>window.KPSDK={}</script>"]);
    assert_all("blocked", "access-denied", &["<h1>403 Forbidden</h1><hr>nginx", "<h1>Accès refusé</h1>"]);
    assert_all("blocked", "rate limit", &["<h1>429 Too Many Requests</h1>", "<p>Zu viele Anfragen. Bitte warten."]);
}

#[test]
fn login_walls_are_blocked() {
    let pages = [
        PASSWORD,
        &format!("<h1>Karibu</h1><p>Tafadhali ingia ili kuendelea</p>{PASSWORD}"),
        &format!("{}<h1>Log in to Shop</h1><p>Track orders.<p>Save lists.<p>Pay in 1 click.{PASSWORD}", menu()),
        &format!("<title>ログイン | 店</title>{PASSWORD}"),
        "<title>Sign in – Shop</title><form><input type=email><button>Next</button></form>",
        "<h1>Members</h1><p>You must be logged in to view this page. <a href=/login>Log in</a>",
    ];
    assert_all("blocked", "login", &pages);
}

#[test]
fn consent_walls_are_blocked() {
    let pages = [
        BANNER,
        "<h1>Before you continue</h1><p>We use cookies and data to run this site.<form><button>Accept all</button>",
        "<title>Zeitung</title><p>Wir und unsere Partner nutzen Cookies.</p><button>Zustimmen und weiter</button>",
        "<p>Tunatumia vidakuzi.</p><form action=/consent></form><h1>We use cookies</h1>",
    ];
    assert_all("blocked", "consent", &pages);
}

#[test]
fn empty_shells_are_blocked() {
    let pages = [
        SHELL,
        "<app-root><div class=spinner></div>Загрузка…</app-root><script src=/main.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><div id=shop></div>",
        "<h1>Shop</h1><noscript>Please enable JavaScript.</noscript><div id=app></div><script src=/a.js></script>",
        "<p>Bitte aktivieren Sie JavaScript.",
        "<script>location.href = '/next'</script>",
        "<meta http-equiv=refresh content='0; URL=/elsewhere'><p>This page has moved.",
        &format!("{}{SHELL}{BANNER}<footer>© Shop</footer>", menu()),
    ];
    assert_all("blocked", "shell", &pages);
}

#[test]
fn soft_404s_are_gone() {
    let pages = [
        "<title>404 Not Found</title><h1>Not Found</h1><hr>nginx",
        "<h1>Oops! That page can’t be found.</h1>",
        "<h1>404</h1><h2>Seite nicht gefunden</h2>",
        "<h1>Error 404</h1><p>We could not find what you were looking for.",
        "<h1>404</h1><p>Ukurasa huu haupatikani popote kwenye tovuti.<p><a href=/>Nyumbani</a>",
        "<title>404页面不存在_商店</title>",
        "<p>Sorry, the page you are looking for does not exist.",
        "Product not found",
        &format!("{}<main><h1>Товар не найден</h1></main>{BANNER}", menu()),
    ];
    assert_all("gone", "not found", &pages);
}

#[test]
fn error_pages_are_failed() {
    let pages = [
        "<h1>502 Bad Gateway</h1>",
        "<h1>Error establishing a database connection</h1>",
        "<article><h1>We’ll be back soon!</h1><p>We are making things better.</article>",
        "<h1>Maintenance</h1><p>Please try again in an hour.",
        "<h1>Site en maintenance</h1>",
        "<title>Not found</title><p>The service is temporarily unavailable.",
    ];
    assert_all("failed", "error page", &pages);
}

#[test]
fn short_real_pages_are_ok_whatever_their_chrome() {
    for content in [
        "<h1>Mug</h1>",
        "<h1>Mug</h1><p>9.99</p>",
        "<p>Open on Sundays",
        "<h1>Mugs</h1><ul></ul>",
        "<ul class=products></ul>",
        "<h1>Search</h1><p>No results found.",
        "<h1>Chocolate cookies</h1><p>Bake the cookies until brown.",
        "<ul><li><a href=/1>One</a><li><a href=/2>Two</a></ul>",
    ] {
        let pages = [
            content,
            &format!("<header>{PASSWORD}</header>{content}"),
            &format!("{content}<div class=sidebar><h2>Sign in</h2>{PASSWORD}</div>"),
            &format!("{BANNER}{content}"),
            &format!("{content}<div hidden><h1>Something went wrong</h1>{PASSWORD}</div>"),
            &format!("{content}<noscript>Enable JavaScript</noscript><script src=/stats.js></script>"),
        ];
        assert_all("ok", "", &pages);
    }
}

#[test]
fn pages_that_only_resemble_a_wall_are_ok() {
    let pages = [
        "<title>Error 404 | Shop</title><h1>Error 404</h1><p>$19.99",
        "<h1>Error 404</h1><p>A black shirt of heavy cotton, for programmers.",
        "<h1>Page Not Found</h1><p>A novel. <span class=price>12.50</span>",
        "<h1>How to fix 404 errors</h1><p>Visitors are told that the page you are looking for does not exist.",
        "<h1>404 Not Found</h1><p>This status code indicates that a server has nothing at an address.",
        "<h1>What is a CAPTCHA?</h1><p>A puzzle to prove you are human.",
        "<h1>Notes</h1><p>The box said “verify you are human”, so I did.",
        "<title>access denied - Shop</title><h1>Search results</h1><ul></ul>",
        "<h1>Not found</h1><p>Nothing matched your search.",
        "<h1>Products not found</h1>",
        "<h1>Maintenance</h1><p>We service boilers and heat pumps.",
        "<h1>Room 404</h1><p>Fourth floor",
        "<h1>Mug</h1><p>Blue.<p>Holds a pint.<p>Log in to see this price.",
        "<h1>Mug</h1><p>Blue.<h2>Reviews</h2><p>Loading…<div id=app></div><script src=/a.js></script>",
        "<h1>Scores</h1><p>2 : 1<meta http-equiv=refresh content=5>",
        "<h1>Mug</h1><p>Blue.<div><p>We use cookies.<button>Accept</button></div>",
        &format!("<h1>Mug</h1><p>9.99</p><h2>Log in</h2>{PASSWORD}"),
    ];
    assert_all("ok", "", &pages);
}

#[test]
fn walls_are_known_in_other_words_and_languages() {
    let captchas = [
        "<p>Opište kód z obrázku<form><img src=/kod.php><input name=kod><button>OK</button></form>",
        "<form>7 + 5 = <input name=sum><button>Senda</button></form>",
        "<p>请输入验证码<form><img src=/a.jpg><input name=code></form>",
        "<h1>Staðfesting</h1><div data-sitekey=a></div><script src=//x.example/recaptcha/api.js></script>",
        &format!("{}<h1>Are you a robot?</h1><div class=h-captcha></div>", "<a href=/shelf>Shelf</a>".repeat(30)),
    ];
    assert_all("blocked", "captcha", &captchas);
    let refusals = [
        "<h1>Blocked</h1><p>Your IP 192.0.2.1 has been temporarily blocked.",
        "<h1>Ihr Zugriff wurde vorübergehend gesperrt</h1>",
        "<title>403</title><h1>403</h1><p>Huna ruhusa ya kuona ukurasa huu kwa sasa.",
        "<h1>Access denied</h1><p>Error code 1020<p>3 May 2025",
    ];
    assert_all("blocked", "access-denied", &refusals);
    let login = "<h1>Kirish</h1><form><input type=password><button>Kirish</button></form><p>Yordam?<p>Hisob yo‘qmi?";
    assert_all("blocked", "login", &[login]);
    let consents = [
        "<h1>Vaša privatnost</h1><p>Koristimo kolačiće.</p><button>Prihvaćam</button>",
        "<h1>Zeitung</h1><h2>Mit Werbung</h2><p>Wir nutzen Cookies.</p><button>Einverstanden</button>\
         <h2>Im Abo</h2><p>Ohne Tracking für 3,99 € im Monat.",
        "<h1>Are you of legal drinking age?</h1><button>Yes</button><button>No</button>",
    ];
    assert_all("blocked", "consent", &consents);
    let shells = [
        "<p>Kraunama…</p><script src=/a.js></script>",
        "<nav><a href=/>Shop</a></nav><div class=skeleton></div><script src=/a.js></script>",
    ];
    assert_all("blocked", "shell", &shells);
    let missing = [
        "<h1>Lo sentimos, no encontramos la página que buscas</h1>",
        "<h1>Puslapis nerastas</h1><p>Tokio puslapio nėra.<p><a href=/>Į pradžią</a>",
        "<h1>Xəta 404</h1><p>Axtardığınız səhifə tapılmadı.",
        "<h1>We can't find the page you wanted</h1><p>It may have moved.<h2>Popular</h2><p>Shoes<p>Bags<p>Hats",
        &format!("<h1>404 Not Found</h1><h2>You may like</h2>{}", "<p><a href=/mug>Mug</a> $9".repeat(3)),
    ];
    assert_all("gone", "not found", &missing);
}

#[test]
fn particulars_and_prices_show_a_page_to_be_real() {
    let pages = [
        "<h1>Access Denied</h1><p>2019 · 94 min<p>A hacker is locked out.<p>Rating: 6.4",
        "<h1>Anmeldung</h1><p>Beginn: 12.03.2025<p>Freie Plätze: 4",
        "<h1>Not Found</h1><p>Rp 89.000",
        "<h1>Mug</h1><p>9.99<div class=g-recaptcha></div>",
        "<h1>Mug</h1><p>$9.99<div id=px-captcha hidden></div>",
        "<h1>Mug</h1><form><img src=/thumb.php><input name=qty><button>Add</button></form>",
        "<h1>A loop in Firefox</h1><p>tom, 2024-05-03<p>I keep seeing checking your browser.",
        "<h1>404</h1><p>Coulsdon to Caterham, every 30 minutes.<p><a href=/>Home</a>",
        "<h1>In stock</h1><p>404<p><a href=/>Home</a>",
        "<h1>Item 404</h1><p>Status: not found",
        "<h1>Admin page not found after upgrade</h1><p>Clear the cache.",
        "<p>На этой странице товары не найдены.",
        "<h1>Oat cookies</h1><p>Crunchy cookies.<div><p>We use cookies.<button>Accept</button></div>",
        "<h1>Loading dock</h1>",
        "<h1>If....</h1><script src=/stats.js></script>",
    ];
    assert_all("ok", "", &pages);
}

#[test]
fn a_redirect_is_judged_by_where_it_ends() {
    let (short, long) = ("<h1>Welcome</h1>", "<p>Words of an article.".repeat(200));
    for (to, page, verdict) in [
        ("https://shop.example/users/sign_in", short, "blocked: a login wall"),
        ("https://sso.shop.example/start?back=1", &long, "blocked: a login wall"),
        ("https://consent.shop.example/", &long, "blocked: a consent wall"),
        ("https://shop.example/404.html", short, "gone: not found"),
        ("https://shop.example/items/404", short, "ok"),
        ("https://shop.example/wiki/Login", &long, "ok"),
        ("https://shop.example/login/tips", short, "ok"),
    ] {
        assert!(redirected(to, page).starts_with(verdict), "{to}: {}", redirected(to, page));
    }
    assert_all("blocked", "login", &["<meta http-equiv=refresh content=\"0;url='/login?next=1'\">"]);
}

#[test]
fn an_error_status_outranks_a_shell_or_a_notice() {
    assert_eq!(any_page().verdict(503, HTML, SHELL), "failed: HTTP 503");
    assert_eq!(any_page().verdict(500, HTML, "<h1>Page not found</h1>"), "failed: HTTP 500");
    assert_eq!(any_page().verdict(429, HTML, "<h1>Too many requests</h1>"), "failed: HTTP 429");
}

#[test]
fn columns_that_any_page_fills_do_not_clear_a_wall() {
    let page = format!("<title>Sign in</title><h1>Sign in</h1><p>Welcome back <a href=/help>Help</a>{PASSWORD}");
    for (table, columns) in [
        ("", "title.css = 'title'\ntext.css = 'body'"),
        ("", "title.xpath = '//h1'\ntext.css = 'p'\nsku = { css = '.sku', default = 'none' }"),
        ("rows.css = 'a[href]'", "link.attr = 'href'"),
    ] {
        assert_eq!(Site::new("", table, columns).read(200, HTML, &page).verdict_name(), "blocked", "{columns}");
    }
}

#[test]
fn a_shell_is_ok_when_the_source_reads_its_script() {
    let page = format!(r#"{SHELL}<script id=state type=application/json>{{"name": "Mug", "next": "/2"}}</script>"#);
    assert_eq!(Site::new("", "", "name = { css = '#state', json = '$.name' }").records(HTML, &page), ["Mug"]);
    let follows = Site::new("follow = [{ css = '#state', json = '$.next', page = 'page' }]", "", "url.meta = 'url'");
    assert_eq!(follows.read(200, HTML, &page).links().len(), 1);
    let misses = Site::new("", "", "name = { css = '#state', json = '$.sku', optional = true }\ntitle.css = 'title'");
    assert_eq!(misses.read(200, HTML, &page).verdict_name(), "blocked");
}

#[test]
fn json_ld_is_believed_when_it_is_the_content_and_not_the_sites_own() {
    let with = |json: &str| format!("{SHELL}<script type=application/ld+json>{json}</script>");
    assert_all("ok", "", &[&with(r#"{"@type": "Recipe", "name": "Soup", "recipeIngredient": ["water"]}"#)]);
    let pages = [
        with(r#"{"@type": "WebSite", "name": "Shop", "potentialAction": {"@type": "SearchAction"}}"#),
        with(r#"{"@type": "Corporation", "name": "Shop", "founder": {"@type": "Person", "name": "Ann"}}"#),
        with(r#"{"@graph": [{"@type": "WebPage", "name": "Shop"}, {"@type": "ImageObject", "name": "Logo"}]}"#),
        with(r#"{"@type": "BreadcrumbList", "itemListElement": [{"@type": "ListItem", "name": "Home"}]}"#),
    ];
    assert_all("blocked", "shell", &pages.each_ref().map(String::as_str));
}

#[test]
fn gone_if_and_empty_if_outrank_what_is_built_in() {
    let page = "expect.css = 'ul'\ngone_if.css = '.removed'\nempty_if.css = '.none'";
    let site = Site::new(page, "rows.css = 'li'", "name.css = 'b'");
    assert!(site.verdict(200, HTML, "<ul></ul><p class=removed>Sold").starts_with("gone: `gone_if` matched"));
    assert!(site.records(HTML, "<h1 class=none>Not found</h1>").is_empty());
    assert_eq!(site.read(200, HTML, "<h1>Not found</h1>").verdict_name(), "gone");
    assert_eq!(site.verdict(503, HTML, "<p class=none>"), "failed: HTTP 503");
    assert_eq!(site.verdict(503, HTML, "<p class=removed>"), "failed: HTTP 503");
}
