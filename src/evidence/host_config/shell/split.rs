//! Splits a shell script into simple commands, and those into words that are still as they were written.

/// How a command is joined to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// It starts a line, or follows `;`, `&`, `|` or a parenthesis.
    None,
    And,
    Or,
}

#[derive(Debug)]
pub struct SimpleCommand<'a> {
    /// The number of its first line, counted from 1.
    pub line: usize,
    /// How it is joined to the command before it.
    pub joint: Joint,
    /// Its words, without redirections.
    pub words: Vec<&'a str>,
    /// Whether it is `name()`, so that what follows runs only when it is called.
    pub opens_a_function: bool,
}

/// The length of the quotation, escape or substitution at the start of `text`, or else of one character.
pub fn unit_length(text: &str) -> usize {
    let (bytes, mut closers, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        match (closers.last(), &bytes[at..]) {
            (Some(closer), [byte, ..]) if byte == closer => drop(closers.pop()),
            (Some(b'\''), _) => {}
            (_, [b'\\', _, ..]) => at += 1,
            (_, [b'$', opener @ (b'(' | b'{'), ..]) => {
                closers.push(if *opener == b'(' { b')' } else { b'}' });
                at += 1;
            }
            (Some(b')'), [b'(', ..]) => closers.push(b')'),
            (Some(b'"'), [b'\'', ..]) => {}
            (_, [quote @ (b'\'' | b'"' | b'`'), ..]) => closers.push(*quote),
            _ => {}
        }
        at += 1;
        if closers.is_empty() && text.is_char_boundary(at) {
            break;
        }
    }
    at
}

fn word_length(text: &str) -> usize {
    let mut at = 0;
    while at < text.len()
        && !text[at..].starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'])
    {
        at += unit_length(&text[at..]);
    }
    at
}

struct Splitter<'a> {
    rest: &'a str,
    line: usize,
    current: SimpleCommand<'a>,
    commands: Vec<SimpleCommand<'a>>,
    /// The word that ends a here-document, which starts on the next line.
    document_end: Option<&'a str>,
}

pub fn commands(script: &str) -> Vec<SimpleCommand<'_>> {
    let mut splitter = Splitter {
        rest: script,
        line: 1,
        current: SimpleCommand::joined_by(Joint::None),
        commands: Vec::new(),
        document_end: None,
    };
    while !splitter.rest.is_empty() {
        splitter.step();
    }
    splitter.end_command(Joint::None);
    splitter.commands
}

impl SimpleCommand<'_> {
    fn joined_by(joint: Joint) -> Self {
        Self {
            line: 0,
            joint,
            words: Vec::new(),
            opens_a_function: false,
        }
    }
}

impl<'a> Splitter<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn end_command(&mut self, next: Joint) {
        if !self.current.words.is_empty() {
            let ended = std::mem::replace(&mut self.current, SimpleCommand::joined_by(next));
            self.commands.push(ended);
        }
    }

    /// Consumes the next word, operator, blank or comment. It always takes at least one character.
    fn step(&mut self) {
        match self.rest.as_bytes() {
            [b' ' | b'\t', ..] => drop(self.take(1)),
            [b'\\', b'\n', ..] => drop(self.take(2)),
            [b'#', ..] => drop(self.take_while(|c| c != '\n')),
            [b'&', b'&', ..] => self.operator(2, Joint::And),
            [b'|', b'|', ..] => self.operator(2, Joint::Or),
            [b'(', b')', ..] => {
                self.current.opens_a_function = true;
                self.operator(2, Joint::None);
            }
            [b'<' | b'>', ..] | [b'0'..=b'9' | b'&', b'<' | b'>', ..] => self.redirection(),
            [b';' | b'&' | b'|' | b'(' | b')', ..] => self.operator(1, Joint::None),
            [b'\n', ..] => {
                self.operator(1, Joint::None);
                self.skip_document();
            }
            _ => {
                if self.current.words.is_empty() {
                    self.current.line = self.line;
                }
                let word = self.take(word_length(self.rest));
                self.current.words.push(word);
            }
        }
    }

    fn operator(&mut self, length: usize, next: Joint) {
        self.take(length);
        self.end_command(next);
    }

    fn redirection(&mut self) {
        self.take_while(|c| c.is_ascii_digit());
        let operator = self.take_while(|c| matches!(c, '<' | '>' | '&' | '-'));
        self.take_while(|c| matches!(c, ' ' | '\t'));
        let target = self.take(word_length(self.rest));
        if matches!(operator, "<<" | "<<-") {
            self.document_end = Some(target.trim_matches(['\'', '"', '\\']));
        }
    }

    fn skip_document(&mut self) {
        let Some(end) = self.document_end.take() else {
            return;
        };
        while let Some(line) = self.rest.split_inclusive('\n').next() {
            if self.take(line.len()).trim() == end {
                return;
            }
        }
    }
}
