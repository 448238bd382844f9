//! Python's classes of characters.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// Ideographs that have a numeric value, although they are letters.
const NUMERALS: &str = "㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参\
    參叄四壱壹幺廾廿弌弍弎弐拾捌柒漆玖百肆萬貮貳贰阡陆陌陸零\
    \u{F96B}\u{F973}\u{F978}\u{F9B2}\u{F9D1}\u{F9D3}\u{F9FD}\
    \u{20001}\u{20064}\u{200E2}\u{20121}\u{2092A}\u{20983}\u{2098C}\u{2099C}\
    \u{20AEA}\u{20AFD}\u{20B19}\u{22390}\u{22998}\u{23B1B}\u{2626D}\u{2F890}";

#[inline]
pub fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\x1c'..='\x1f')
}

#[inline]
pub fn is_alpha(letter: char) -> bool {
    letter.is_ascii_alphabetic()
        || !letter.is_ascii() && letter.general_category_group() == GeneralCategoryGroup::Letter
}

#[inline]
pub fn is_decimal(letter: char) -> bool {
    letter.is_ascii_digit() || !letter.is_ascii() && letter.general_category() == GeneralCategory::DecimalNumber
}

/// Decimal digits, and those that are raised, circled and the like.
#[inline]
pub fn is_digit(letter: char) -> bool {
    is_decimal(letter)
        || matches!(u32::from(letter),
        0xB2..=0xB3 | 0xB9 | 0x1369..=0x1371 | 0x19DA | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089 | 0x2460..=0x2468
        | 0x2474..=0x247C | 0x2488..=0x2490 | 0x24EA | 0x24F5..=0x24FD | 0x24FF | 0x2776..=0x277E | 0x2780..=0x2788
        | 0x278A..=0x2792 | 0x10A40..=0x10A43 | 0x10E60..=0x10E68 | 0x11052..=0x1105A | 0x1F100..=0x1F10A)
}

pub fn is_numeric(letter: char) -> bool {
    letter.is_numeric() || !letter.is_ascii() && NUMERALS.contains(letter)
}

#[inline]
pub fn is_alphanumeric(letter: char) -> bool {
    is_alpha(letter) || letter.is_numeric()
}

pub fn is_titlecase(letter: char) -> bool {
    !letter.is_ascii() && letter.general_category() == GeneralCategory::TitlecaseLetter
}

pub fn is_cased(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase() || is_titlecase(letter)
}

pub fn is_printable(letter: char) -> bool {
    use GeneralCategoryGroup::{Other, Separator};
    matches!(letter, ' '..='~') || !matches!(letter.general_category_group(), Other | Separator)
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first))
        && text.chars().all(unicode_ident::is_xid_continue)
}
