//! What pages say while they wait for a script.

use super::Phrases;

#[rustfmt::skip]
pub static PLACEHOLDERS: Phrases = Phrases::new(&[
    "loading|please wait|redirecting|you are being redirected|skip to|wird geladen|lädt|laden|bitte warten",
    "chargement|veuillez patienter|cargando|carregando|caricamento|laddar|indlæser|laster|ladataan|ładowanie",
    "načítání|načítava|betöltés|se încarcă|yükleniyor|φόρτωση|загрузка|завантаження",
    "加载中|正在加载|載入中|読み込み中|로딩|memuat|đang tải|กำลังโหลด|جار التحميل|جاري التحميل|טוען|लोड हो रहा",
]);

#[rustfmt::skip]
pub static NEEDS_SCRIPT: Phrases = Phrases::new(&[
    "enable javascript|turn on javascript|javascript is required|javascript required|requires javascript",
    "javascript is disabled|javascript is not available|javascript is turned off|javascript enabled",
    "javascript must be enabled|javascript to run this|your browser is not supported",
    "your browser is no longer supported|unsupported browser",
    "javascript aktivieren|aktivieren sie javascript|aktiviere javascript|javascript ist deaktiviert",
    "javascript in te schakelen|schakel javascript in|activer javascript|activez javascript|activer le javascript",
    "habilita javascript|habilitar javascript|activa javascript|activar javascript|ative o javascript",
    "habilite o javascript|abilita javascript|abilitare javascript|aktivera javascript|aktiver javascript",
    "ota javascript käyttöön",
    "włącz javascript|włącz obsługę javascript|povolte javascript|engedélyezze a javascript|activați javascript",
    "javascript'i etkinleştir|ενεργοποιήστε τη javascript|включите javascript|включить javascript",
    "увімкніть javascript",
    "启用javascript|启用 javascript|啟用 javascript|javascriptを有効|javascript を有効|자바스크립트를 활성화",
    "aktifkan javascript|bật javascript|تفعيل javascript",
]);
