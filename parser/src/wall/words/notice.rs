//! What error pages say, and what shows that a page only looks like one.

use super::{Names, Phrases};

/// Words at either end of a headline that add nothing to it.
#[rustfmt::skip]
pub static FILLER: Names = Names::new(&[
    "error|http|code|sorry|oops|ooops|whoops|uh|oh|ups|oups|hoppla|fehler|fout|erreur|désolé|erro|errore|fel|fejl",
    "feil|virhe|błąd|chyba|hiba|eroare|hata|σφάλμα|ошибка|извините|упс|помилка|抱歉|对不起|错误|出错了|エラー|오류",
    "lỗi|خطأ|שגיאה",
]);

/// As they stand without the filler: "internal server" was "500 Internal Server Error".
#[rustfmt::skip]
pub static FAILURE_HEADLINES: Names = Names::new(&[
    "internal server|service unavailable|service temporarily unavailable|temporarily unavailable|site unavailable",
    "site temporarily unavailable|bad gateway|gateway timeout|gateway time out|bad request|connection timed out",
    "web server is down|something went wrong|an error occurred|an error has occurred|an unexpected error occurred",
    "establishing a database connection|server error in ' ' application|whitelabel error page|under maintenance",
    "site under maintenance|website under maintenance|site is under maintenance|down for maintenance",
    "site maintenance|maintenance mode|we'll be back soon|we'll be right back|we will be back soon|account suspended",
    "this account has been suspended|welcome to nginx",
    "interner serverfehler|ein fehler ist aufgetreten|es ist ein fehler aufgetreten|wartungsarbeiten|wartungsmodus",
    "er is iets misgegaan|interne du serveur|une erreur est survenue|site en maintenance|service indisponible",
    "interno del servidor|algo salió mal|sitio en mantenimiento|servicio no disponible|interno do servidor",
    "algo deu errado|site em manutenção|serviço indisponível|interno del server|sito in manutenzione",
    "servizio non disponibile",
    "något gick fel|noget gik galt|noe gikk galt|jotain meni pieleen|huoltokatko|przerwa techniczna",
    "coś poszło nie tak|probíhá údržba|něco se pokazilo|site în mentenanță|bir hata oluştu|site bakımda",
    "κάτι πήγε στραβά|внутренняя ошибка сервера|что то пошло не так|технические работы|сервис временно недоступен",
    "технічні роботи",
    "服务器错误|服务器内部错误|系统维护中|网站维护中|系統維護中|メンテナンス中|ただいまメンテナンス中です",
    "エラーが発生しました|서비스 점검 중입니다|시스템 점검 안내|terjadi kesalahan|đang bảo trì|ปิดปรับปรุง",
    "الموقع تحت الصيانة",
    "we're sorry but something went wrong|we'll be back shortly|we will be back shortly|we'll be back",
]);

#[rustfmt::skip]
pub static VAGUE_HEADLINES: Names = Names::new(&[
    "server|application|database|runtime|internal|unexpected|unavailable|offline|maintenance|scheduled maintenance",
    "forbidden|unauthorized|gone|wartung|onderhoud|mantenimiento|manutenção|manutenzione|underhåll|údržba",
    "karbantartás|bakım|メンテナンス",
]);

/// Sentences about the whole site or request.
#[rustfmt::skip]
pub static FAILURES: Phrases = Phrases::new(&[
    "down for maintenance|down for scheduled maintenance|undergoing maintenance|undergoing scheduled maintenance",
    "performing scheduled maintenance|performing some maintenance|unavailable for scheduled maintenance",
    "site is under maintenance|site is currently under maintenance|we are currently under maintenance|site is temporarily unavailable",
    "site is currently unavailable|service is temporarily unavailable|service is unavailable|server encountered an",
    "server is temporarily unable|internal error has occurred|went wrong on our end",
    "error occurred while processing your request|critical error on this website|experiencing technical difficulties",
    "side exception has occurred|no healthy upstream|upstream connect error|fatal error uncaught",
    "wegen wartungsarbeiten|führen wartungsarbeiten|vorübergehend nicht erreichbar|wegens onderhoud",
    "actuellement en maintenance|en cours de maintenance|estamos en mantenimiento|tareas de mantenimiento",
    "estamos em manutenção|sito è in manutenzione|trwają prace techniczne|bakım çalışması|ведутся технические работы",
    "сайт временно недоступен",
    "系统维护中|正在维护|服务器繁忙|メンテナンス中です|メンテナンスを行って|점검 중입니다|sedang dalam pemeliharaan",
    "fatal error allowed memory|fatal error maximum execution|fatal error call to|this domain is for sale",
    "this domain may be for sale|this domain has expired|this domain is parked|default welcome page",
]);

#[rustfmt::skip]
pub static LIMITS: Phrases = Phrases::new(&[
    "too many requests|rate limit exceeded|rate limited|rate limit reached|exceeded the rate limit",
    "request limit exceeded|request rate threshold exceeded|zu viele anfragen|te veel verzoeken|trop de requêtes",
    "demasiadas solicitudes|demasiadas peticiones|muitas solicitações|muitas requisições|troppe richieste",
    "för många förfrågningar|zbyt wiele żądań|zbyt wiele zapytań|příliš mnoho požadavků|çok fazla istek",
    "слишком много запросов|забагато запитів",
    "请求过于频繁|请求过多|リクエストが多すぎ|アクセスが集中|요청이 너무 많|terlalu banyak permintaan",
    "quá nhiều yêu cầu",
    "making requests too quickly|sending requests too quickly|too many page requests",
]);

/// Enough to bear out a vague headline above them.
#[rustfmt::skip]
pub static APOLOGIES: Phrases = Phrases::new(&[
    "sorry|apolog|oops|try again|went wrong|error occurred|error has occurred|be back|check back|temporarily",
    "später erneut|später noch|entschuldig|wieder da|later opnieuw|réessayer|désolé|más tarde|lo sentimos|disculp",
    "mais tarde|desculpe|più tardi|riprova|försök igen|prøv igen|spróbuj ponownie|przepraszamy|omlouváme",
    "tekrar deneyin|попробуйте|извинени|спробуйте|稍后|抱歉|申し訳|죄송",
    "whoops",
]);

/// Searches and listings, empty or not.
#[rustfmt::skip]
pub static RESULTS: Phrases = Phrases::new(&[
    "no results|0 results|search results|results for|no matches|no products|no items|no listings|nothing found",
    "nothing matched|did not match any|match your search|matched your search|matching your|keine ergebnisse",
    "keine treffer|keine produkte|suchergebnis|geen resultaten|zoekresultaten|aucun résultat|aucun produit",
    "résultats de recherche|sin resultados|no hay resultados|no se encontraron|resultados de|nenhum resultado",
    "nenhum produto|nessun risultato|nessun prodotto|inga resultat|inga träffar|ingen resultater|ei tuloksia",
    "brak wyników|wyniki wyszukiwania|žádné výsledky|nincs találat|niciun rezultat|sonuç bulunamadı|arama sonuçları",
    "ничего не найдено|результаты поиска|по вашему запросу|нічого не знайдено",
    "搜索结果|没有找到相关|検索結果|該当する|검색 결과|tidak ada hasil|không có kết quả|لا توجد نتائج",
    "no open positions|no vacancies|no jobs|no events",
]);

/// Headlines of pages that explain something.
#[rustfmt::skip]
pub static ARTICLE: Phrases = Phrases::new(&[
    "how to|how do|how we|how captcha|what is|what are|what does|why do|why we|guide to|explained|history of",
    "understanding|fixing|captchas|errors|was ist|was bedeutet|qu'est ce|qué es|o que é|cos'è|wat is|что такое",
    "什么是|とは",
    "why i|how i",
]);

/// Words of a page that explains an error, where the error itself would apologise.
#[rustfmt::skip]
pub static EXPLANATION: Phrases = Phrases::new(&[
    "status code indicates|status code means|status code that|status code is|response code indicates|error means",
    "404 means|is an http|is the http|captcha is a|captchas are|statuscode bedeutet",
]);
