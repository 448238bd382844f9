//! `textwrap`.

use super::text::classes::{is_alphanumeric, is_decimal, is_space};
use super::text::{expand_tabs, split};
use crate::error::{Res, raise};
use crate::value::{Args, Module, Native};
use crate::vm::Vm;

macro_rules! wrapping {
    ($positional:literal $(, $more:literal)?) => {
        concat!(
            $positional,
            " ; initial_indent? subsequent_indent? expand_tabs? tabsize? replace_whitespace? drop_whitespace?",
            " break_long_words? break_on_hyphens? placeholder?",
            $($more)?
        )
    };
}

pub static MODULE: Module = Module {
    functions: &[
        Native::computes("dedent", "text", dedent),
        Native::computes("indent", "text prefix predicate?", indent),
        Native::computes("wrap", wrapping!("text width?", " max_lines?"), |vm, args| {
            let (text, mut lines) = (vm.text(&args[0])?, Vec::new());
            for line in Wrapper::new(vm, args)?.wrap(vm, text)? {
                split::push_piece(vm, &mut lines, &line)?;
            }
            Ok(vm.list(lines))
        }),
        Native::computes("fill", wrapping!("text width?", " max_lines?"), |vm, args| {
            let text = vm.text(&args[0])?;
            Ok(Wrapper::new(vm, args)?.wrap(vm, text)?.join("\n").into())
        }),
        Native::computes("shorten", wrapping!("text width"), |vm, args| {
            let (words, mut text) = (vm.text(&args[0])?.split(is_space), String::new());
            words
                .filter(|word| !word.is_empty())
                .for_each(|word| text.extend([if text.is_empty() { "" } else { " " }, word]));
            Ok(Wrapper { max_lines: Some(1), ..Wrapper::new(vm, args)? }.wrap(vm, &text)?.concat().into())
        }),
    ],
    ..Module::named("textwrap")
};

fn dedent(vm: &mut Vm, args: Args) -> Res {
    fn parted(line: &str) -> (&str, &str) {
        line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len())
    }
    let lines = vm.text(&args[0])?.split_inclusive('\n').map(parted);
    let margins = lines.clone().filter(|(_, rest)| !matches!(*rest, "" | "\n")).map(|(margin, _)| margin);
    let shared = margins.reduce(|a, b| a.split_at(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()).0);
    let kept = lines.flat_map(|(margin, rest)| match rest {
        "" | "\n" => ["", rest],
        _ => [margin.strip_prefix(shared.unwrap_or_default()).unwrap_or(margin), rest],
    });
    Ok(kept.collect::<String>().into())
}

fn indent(vm: &mut Vm, args: Args) -> Res {
    let (text, prefix, mut out) = (vm.text(&args[0])?, vm.text(&args[1])?, String::new());
    for (_, line) in split::lines(text, split::is_line_break) {
        let wanted = match args.given(2) {
            None => !line.chars().all(is_space),
            Some(predicate) => {
                let line = vm.computed(line);
                vm.call(predicate, &[line]).and_then(|answer| vm.truth(&answer))?
            }
        };
        vm.grow(out.len(), prefix.len() + line.len())?;
        out.extend([if wanted { prefix.as_str() } else { "" }, line]);
    }
    Ok(out.into())
}

struct Wrapper<'a> {
    width: i64,
    first_indent: &'a str,
    later_indent: &'a str,
    placeholder: &'a str,
    tab_size: Option<i64>,
    max_lines: Option<i64>,
    replace_whitespace: bool,
    drop_whitespace: bool,
    break_long_words: bool,
    break_on_hyphens: bool,
}

/// A word, a part of one, or the space between two.
type Chunk<'t> = &'t [char];

fn is_blank(chunk: Chunk) -> bool {
    chunk.iter().all(|letter| is_space(*letter))
}

fn is_gap(letter: char) -> bool {
    matches!(letter, ' ' | '\t'..='\r')
}

fn count(text: &str) -> i64 {
    text.chars().count() as i64
}

/// The length of the chunk that starts at `start`.
fn chunk_length(text: &[char], start: usize, at_hyphens: bool) -> usize {
    let is = |at: usize, test: &dyn Fn(char) -> bool| text.get(at).is_some_and(|letter| test(*letter));
    let word = |letter| is_alphanumeric(letter) || letter == '_';
    let letter = |at| is(at, &|letter| word(letter) && !is_decimal(letter));
    let hyphen = |at| text.get(at) == Some(&'-');
    // The length of a dash, of two or more hyphens, between words.
    let dash = |at: usize| {
        let follows = hyphen(at) && is(at.wrapping_sub(1), &|before| word(before) || "!\"'&.,?".contains(before));
        let length = follows.then(|| (at..).take_while(|at| hyphen(*at)).count())?;
        (length > 1 && is(at + length, &word)).then_some(length)
    };
    let breaks_after = |at: usize| {
        let back = |distance| at.wrapping_sub(distance);
        hyphen(at)
            && letter(back(1))
            && (letter(back(2)) || hyphen(back(2)) && letter(back(3)))
            && letter(at + 1)
            && (letter(at + 2) || hyphen(at + 2) && letter(at + 3))
    };
    let in_gap = is(start, &is_gap);
    if let Some(length) = dash(start).filter(|_| at_hyphens) {
        return length;
    }
    for at in start + 1..text.len() {
        if at_hyphens && breaks_after(at) {
            return at + 1 - start;
        }
        if is(at, &is_gap) != in_gap || at_hyphens && dash(at).is_some() {
            return at - start;
        }
    }
    text.len() - start
}

impl<'a> Wrapper<'a> {
    fn new(vm: &mut Vm, args: Args<'a>) -> Res<Wrapper<'a>> {
        let text =
            |vm: &mut Vm, name, usual| args.keyword(name).map_or(Ok(usual), |it| vm.text(it).map(|it| it.as_str()));
        let flag = |vm: &mut Vm, name| args.keyword(name).map_or(Ok(true), |flag| vm.truth(flag));
        let tab_size = args.keyword("tabsize").map_or(Ok(8), |size| vm.int(size))?;
        Ok(Wrapper {
            width: args.optional(1).map_or(Ok(70), |width| vm.int(width))?,
            first_indent: text(vm, "initial_indent", "")?,
            later_indent: text(vm, "subsequent_indent", "")?,
            placeholder: text(vm, "placeholder", " [...]")?,
            tab_size: flag(vm, "expand_tabs")?.then_some(tab_size),
            max_lines: args.given_keyword("max_lines").map(|lines| vm.int(lines)).transpose()?,
            replace_whitespace: flag(vm, "replace_whitespace")?,
            drop_whitespace: flag(vm, "drop_whitespace")?,
            break_long_words: flag(vm, "break_long_words")?,
            break_on_hyphens: flag(vm, "break_on_hyphens")?,
        })
    }

    fn wrap(&self, vm: &mut Vm, text: &str) -> Res<Vec<String>> {
        if self.width <= 0 {
            raise!(VALUE_ERROR, "invalid width {} (must be > 0)", self.width);
        }
        let last_indent = if self.max_lines > Some(1) { self.later_indent } else { self.first_indent };
        if self.max_lines.is_some()
            && count(last_indent) + count(self.placeholder.trim_start_matches(is_space)) > self.width
        {
            raise!(VALUE_ERROR, "placeholder too large for max width");
        }
        let text = self.tab_size.map_or_else(|| Ok(text.into()), |size| expand_tabs(vm, text, size))?;
        vm.reserve(text.len() * (size_of::<char>() + size_of::<Chunk>()))?;
        let text: Vec<char> =
            text.chars().map(|it| if self.replace_whitespace && is_gap(it) { ' ' } else { it }).collect();
        let (mut chunks, mut rest) = (Vec::new(), text.as_slice());
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(chunk_length(&text, text.len() - rest.len(), self.break_on_hyphens));
            chunks.push(chunk);
        }
        chunks.reverse();
        self.lay_out(vm, chunks)
    }

    /// `chunks` has the first last.
    fn lay_out(&self, vm: &mut Vm, mut chunks: Vec<Chunk>) -> Res<Vec<String>> {
        let (mut lines, mut held) = (Vec::<String>::new(), 0);
        while let Some(next) = chunks.last() {
            let indent = if lines.is_empty() { self.first_indent } else { self.later_indent };
            let room = self.width - count(indent);
            vm.work(next.iter().take_while(|letter| is_space(**letter)).count() + indent.len() / 8)?;
            chunks.pop_if(|chunk| self.drop_whitespace && !lines.is_empty() && is_blank(chunk));
            let mut line = self.take_line(&mut chunks, room);
            line.pop_if(|chunk| self.drop_whitespace && is_blank(chunk));
            if line.is_empty() {
                continue;
            }
            let length: i64 = line.iter().map(|chunk| chunk.len() as i64).sum();
            let is_last = || chunks.is_empty() || self.drop_whitespace && matches!(*chunks, [only] if is_blank(only));
            if self.max_lines.is_some_and(|most| lines.len() as i64 + 1 >= most && !(length <= room && is_last())) {
                self.cut_short(&mut lines, line, indent, room - length);
                break;
            }
            let size = indent.len() + length as usize + 2 * size_of::<String>();
            vm.grow(held, size)?;
            held += size;
            lines.push(indent.chars().chain(line.concat()).collect());
        }
        Ok(lines)
    }

    fn take_line<'t>(&self, chunks: &mut Vec<Chunk<'t>>, room: i64) -> Vec<Chunk<'t>> {
        let (mut line, mut left) = (Vec::new(), room);
        while let Some(chunk) = chunks.pop_if(|chunk| chunk.len() as i64 <= left) {
            left -= chunk.len() as i64;
            line.push(chunk);
        }
        match chunks.pop_if(|chunk| chunk.len() as i64 > room && (self.break_long_words || line.is_empty())) {
            Some(long) if self.break_long_words => {
                let fits = long.get(..if room < 1 { 1 } else { left as usize }).unwrap_or(long);
                let hyphen = fits.iter().rposition(|letter| *letter == '-').filter(|_| self.break_on_hyphens);
                let hyphen = hyphen.filter(|at| fits.iter().take(*at).any(|letter| *letter != '-'));
                let (head, tail) = long.split_at(hyphen.map_or(fits.len(), |at| at + 1));
                line.push(head);
                chunks.extend((!tail.is_empty()).then_some(tail));
            }
            whole => line.extend(whole),
        }
        line
    }

    /// Ends the text with the placeholder, on `line` if that has room, which starts with `left` to spare.
    fn cut_short(&self, lines: &mut Vec<String>, mut line: Vec<Chunk>, indent: &str, mut left: i64) {
        let needed = count(self.placeholder);
        while let Some(chunk) = line.pop_if(|chunk| is_blank(chunk) || needed > left) {
            left += chunk.len() as i64;
        }
        match lines.last_mut() {
            _ if !line.is_empty() => {
                lines.push(indent.chars().chain(line.concat()).chain(self.placeholder.chars()).collect())
            }
            Some(last) if count(last.trim_end_matches(is_space)) + needed <= self.width => {
                *last = [last.trim_end_matches(is_space), self.placeholder].concat();
            }
            _ => lines.push([indent, self.placeholder.trim_start_matches(is_space)].concat()),
        }
    }
}
