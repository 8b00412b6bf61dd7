//! What login walls say.

use super::{Names, Phrases};

/// "Log in" in other languages.
#[rustfmt::skip]
const ELSEWHERE: &str = concat!(
    "connexion|se connecter|connectez vous|identifiez vous|anmelden|anmeldung|einloggen|inloggen|aanmelden|",
    "iniciar sesión|inicia sesión|inicio de sesión|iniciar sessão|accedi|logga in|log ind|logg inn|kirjaudu|",
    "kirjaudu sisään|",
    "zaloguj się|logowanie|přihlášení|přihlásit se|prihlásenie|bejelentkezés|autentificare|prijava|giriş yap|",
    "oturum aç|σύνδεση|вход|войти|авторизация|вхід|увійти|",
    "登录|登入|用户登录|ログイン|サインイン|로그인|đăng nhập|เข้าสู่ระบบ|تسجيل الدخول|התחברות|लॉग इन|",
    "prisijungti|prisijungimas|logi sisse|sisselogimine|pieslēgties|prijavite se|пријава|innskráning|inicia la sessió|",
    "daxil ol|кіру|mag log in|লগ ইন|লগইন",
);

#[rustfmt::skip]
pub static HEADLINES: Names = Names::new(&[
    "log in|login|log on|sign in|signin|please log in|please login|please sign in|login required|sign in required",
    "authentication required|authorization required|member login|user login|customer login|account login",
    "log in or sign up|sign in or register|login or register|log in to your account|login to your account",
    "sign in to your account|log in to continue|sign in to continue|session expired|your session has expired",
    "password required",
    "members only",
    ELSEWHERE,
]);

/// A headline that holds one of these, over a password field, is about logging in.
#[rustfmt::skip]
pub static WORDS: Phrases = Phrases::new(&[
    "log in|login|log on|logon|sign in|signin|sign on|authenticate|authentication|password protected|entrar|masuk|ورود",
    ELSEWHERE,
]);

/// What the buttons of a single sign-on say.
#[rustfmt::skip]
pub static PROVIDERS: Phrases = Phrases::new(&[
    "sign in with|log in with|login with|single sign on|anmelden mit|inloggen met|se connecter avec",
    "iniciar sesión con|entrar com|accedi con|zaloguj się przez|войти через",
]);

/// What else a login page speaks of.
#[rustfmt::skip]
pub static TOPIC: Phrases = Phrases::new(&[
    "password|username|user name|account|credentials|logged in|signed in|sign up|register|remember me|welcome back",
    "members only|session|copyright|all rights reserved|privacy policy|terms of|javascript|cookies",
    "passwort|kennwort|konto|wachtwoord|mot de passe|compte|contraseña|cuenta|senha|lösenord|adgangskode|passord",
    "salasana|hasło|heslo|jelszó|parol|şifre|κωδικ|парол",
    "密码|密碼|パスワード|비밀번호|mật khẩu|kata sandi|รหัสผ่าน|كلمة المرور|סיסמה|पासवर्ड",
    "slaptažod|paskyr|lozink|geslo|fjalëkalim|lykilorð|contrasenya|nenosiri",
]);

/// These are about the page, where "log in to comment" is about a part of it.
#[rustfmt::skip]
pub static DEMANDS: Phrases = Phrases::new(&[
    "log in to continue|login to continue|sign in to continue|log in to view this|login to view this",
    "sign in to view this|log in to see this|sign in to see this|log in to access this|sign in to access this",
    "logged in to view this|logged in to see this|logged in to access this|signed in to view this",
    "you must log in first|sign in or sign up before continuing|this content is password protected",
    "your session has expired",
    "melden sie sich an um fortzufahren|sie müssen angemeldet sein um diese|log in om verder te gaan",
    "connectez vous pour continuer|connecter pour continuer|connecté pour accéder à cette",
    "inicia sesión para continuar|iniciar sesión para continuar|login para continuar|accedi per continuare",
    "logga in för att fortsätta|log ind for at fortsætte|logg inn for å fortsette|kirjaudu sisään jatkaaksesi",
    "zaloguj się aby kontynuować|pro pokračování se přihlaste|devam etmek için giriş|войдите чтобы продолжить",
    "необходимо авторизоваться|увійдіть щоб продовжити",
    "请先登录|請先登入|登录后继续|ログインが必要です|로그인이 필요|đăng nhập để tiếp tục|masuk untuk melanjutkan",
    "تسجيل الدخول للمتابعة",
    "must be logged in to view|need to be logged in to view|registered and logged in|only available to logged in",
    "only available to registered|content is for members only|login is required|enter store using password",
    "enter using password",
]);

/// In a language with spaces only a whole word counts, or the end of a compound such as "Kundenlogin".
pub fn names_a_login(folded: &str) -> bool {
    let is_whole =
        |word: &str| !word.contains(char::is_lowercase) || format!(" {folded} ").contains(&format!(" {word} "));
    WORDS.find(folded).is_some_and(is_whole) || folded.split(' ').any(|word| word.ends_with("login"))
}
