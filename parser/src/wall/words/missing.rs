//! What soft 404s say. An empty search says "not found" too, but of nothing or of several things.

use super::{Names, Phrases};

#[rustfmt::skip]
static NAMES: Names = Names::new(&[
    "not found|no such page|page does not exist|page doesn't exist|this page does not exist|this page doesn't exist",
    "page cannot be found|that page can't be found|page no longer exists|this page isn't available",
    "this page is no longer available|this listing is no longer available|this listing has been removed",
    "this posting has been deleted|this product is no longer available|this item is no longer available",
    "this job is no longer available",
    "nicht gefunden|seite existiert nicht|diese seite existiert nicht|cette page n'existe pas|la página no existe",
    "esta página no existe|sidan hittades inte|sidan kunde inte hittas|siden blev ikke fundet|siden ble ikke funnet",
    "fant ikke siden|sivua ei löytynyt|sivua ei löydy",
    "nie znaleziono strony|strona nie istnieje|stránka neexistuje|stránka sa nenašla|az oldal nem található",
    "pagina nu a fost găsită|stranica nije pronađena|sayfa bulunamadı|η σελίδα δεν βρέθηκε|страница не существует",
    "такой страницы нет|сторінку не знайдено|страницата не е намерена",
    "页面不存在|页面未找到|找不到页面|找不到网页|页面没有找到|頁面不存在|找不到網頁|找不到頁面",
    "ページが見つかりません|ページが見つかりませんでした|페이지를 찾을 수 없습니다",
    "halaman tidak ditemukan|không tìm thấy trang|trang không tồn tại|ไม่พบหน้า|ไม่พบหน้านี้|الصفحة غير موجودة",
    "صفحه پیدا نشد|صفحه یافت نشد|הדף לא נמצא|העמוד לא נמצא|पेज नहीं मिला|पृष्ठ नहीं मिला",
    "this ad has expired|this listing has expired|this job has expired|this ad is no longer available",
]);

/// What follows the name of the one thing that is missing.
#[rustfmt::skip]
static ENDINGS: Names = Names::new(&[
    "not found|nicht gefunden|niet gevonden|introuvable|non trouvée|non trouvé|no encontrada|no encontrado",
    "não encontrada|não encontrado|non trovata|non trovato|nie znaleziona|nenalezena|nenalezen|не найдена|не найден",
]);

/// Words that make it a search.
#[rustfmt::skip]
static NOTHING: Names = Names::new(&[
    "no|nothing|result|match|search|data|keyword|image|nichts|ergebnis|ergebnisse|produkte|treffer|producten",
    "resultaten|résultat|resultado|risultato|результат",
]);

/// Sentences about the page that was asked for.
#[rustfmt::skip]
pub static PHRASES: Phrases = Phrases::new(&[
    "requested url was not found|was not found on this server|page could not be found|page cannot be found",
    "page can't be found|page was not found|page does not exist|page doesn't exist|page no longer exists",
    "looking for could not be found|looking for cannot be found|looking for can't be found|looking for was not found",
    "looking for does not exist|looking for doesn't exist|looking for no longer exists",
    "looking for might have been removed|you requested could not be found|you requested cannot be found",
    "you requested was not found|you requested does not exist|find the page you|find that page|find this page",
    "seite wurde nicht gefunden|seite konnte nicht gefunden|seite wurde leider nicht gefunden",
    "seite konnte leider nicht gefunden|seite existiert nicht|seite existiert leider nicht|pagina bestaat niet",
    "pagina kan niet worden gevonden|page n'existe pas|page n'existe plus|page demandée n'existe",
    "page demandée est introuvable|que vous recherchez n'existe|que vous cherchez n'existe",
    "que vous recherchez est introuvable|página que buscas no existe|página solicitada no existe",
    "no se ha encontrado la página|página não existe|página que você procura não|página não foi encontrada",
    "pagina non esiste|pagina richiesta non esiste|pagina che stai cercando non",
    "sidan finns inte|siden findes ikke|siden finnes ikke|sivua ei löy|strona nie istnieje",
    "strona nie została znaleziona|stránka nebyla nalezena|oldal nem található|pagina nu există|sayfa bulunamadı",
    "σελίδα δεν βρέθηκε|страница не найдена|страница не существует|страницы не существует|сторінку не знайдено",
    "сторінка не існує",
    "页面不存在|頁面不存在|お探しのページは見つかりません|お探しのページが見つかりません|페이지를 찾을 수 없",
    "halaman tidak ditemukan|trang không tồn tại|ไม่พบหน้าที่|الصفحة غير موجودة",
]);

/// Enough to bear out a "404" above them.
#[rustfmt::skip]
pub static HINTS: Phrases = Phrases::new(&[
    "not found|not be found|n't be found|n't find|not find|not exist|n't exist|no longer|looking for|this page",
    "that page|you're lost|nothing here|broken link|homepage|home page|nicht gefunden|startseite|niet gevonden",
    "introuvable|n'existe|no encontr|no existe|não encontr|não existe|non trovat|не найден|не существует|不存在",
    "見つかりません|찾을 수 없",
]);

/// With one of `ABSENCES` in a page's first line, it says that the page is missing however that is worded.
#[rustfmt::skip]
pub static PAGE: Phrases = Phrases::new(&[
    "page|seite|pagina|página|pàgina|sidan|siden|sivua|strona|strony|stránk|stranic|stran ne|strani ni|oldal|sayfa",
    "səhifə|sahifa|σελίδ|страниц|сторінк|старонк|puslap|lehte|lehekül|lapa|lapu|síða|faqja|ukurasa|pahina|halaman",
    "trang|页面|网页|頁面|網頁|ページ|페이지|หน้า|صفح|הדף|העמוד|पेज|पृष्ठ|পৃষ্ঠা|পাতা|გვერდი|էջը",
]);

/// Said of one thing that is not there.
#[rustfmt::skip]
pub static ABSENCES: Phrases = Phrases::new(&[
    "not found|not be found|n't be found|n't find the|n't find that|n't find this|not find the|not find that",
    "not exist|n't exist|no longer exists|has been removed|has been deleted|nicht gefunden|nicht finden|gibt es nicht",
    "gibt es leider nicht|existiert nicht|existiert leider nicht|niet gevonden|niet vinden|bestaat niet|introuvable",
    "n'existe p|pas trouv|no encontramos|no se encontr|no se ha encontr|no hemos encontr|no encontrada|no existe",
    "não encontr|não existe|não foi encontr|non trovat|non esiste|non è stata trovata|no s'ha trobat|hittades inte",
    "inte hitta|finns inte|ikke fundet|ikke funnet|findes ikke|finnes ikke|ei löy|fannst ekki|nie znalezion",
    "nie istnieje|nenalezen|neexistuje|nenájden|nem található|nu a fost găsit|nu există|nije pronađen|ne postoji",
    "ni mogoče najti|ne obstaja|nerast|neegzistuoja|ei leitud|nav atrast|neeksistē|nuk u gjet|bulunamadı|ulaşılamıyor",
    "mevcut değil|tapılmadı|topilmadi|δεν βρέθηκε|δεν υπάρχει|не найден|не существует|не знайден|не існує",
    "не е намерен|није пронађен|табылмады|haukupatikana|hindi nahanap|tidak ditemukan|tidak dijumpai|không tồn tại",
    "không tìm thấy|不存在|找不到|未找到|見つかりません|存在しません|찾을 수 없|존재하지 않|ไม่พบ|غير موجود|پیدا نشد",
    "یافت نشد|לא נמצא|नहीं मिला|পাওয়া যায়নি|ვერ მოიძებნა|չի գտնվել",
    "nem létezik|nu mai există|страница удалена",
]);

/// Words that make it the page's list, and not the page, that is missing.
#[rustfmt::skip]
pub static CONTENTS: Phrases = Phrases::new(&[
    "on this page|products|items|results|auf dieser seite|produkte|op deze pagina|sur cette page|produits",
    "en esta página|productos|nesta página|produtos|in questa pagina|prodotti|на этой странице|на странице|товар|商品",
    "상품",
]);

pub fn is_headline(statement: &str) -> bool {
    let names_one_thing = |(space, _): (usize, &str)| {
        let (thing, ending) = (&statement[..space], &statement[space + 1..]);
        ENDINGS.has(ending) && !thing.ends_with('s') && !thing.split(' ').any(|word| NOTHING.has(word))
    };
    NAMES.has(statement) || statement.match_indices(' ').take(2).any(names_one_thing)
}
