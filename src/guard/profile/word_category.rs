//! The grammatical categories of the words in a request for a quote.

use serde::Deserialize;

/// A token of the request classifier. Each deserializable variant is a key of a profile's `wording`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordCategory {
    /// Not a token: `variants=replacements` entries that map characters before matching.
    Spelling,

    /// An action that reproduces text: `repeat`, `quote`.
    Repeat,
    /// An action that transforms text: `translate`, `summarise`, `analyse`.
    Rework,
    /// A speech verb: `say`, `说`. It is an action with `Again` or `Language`, or part of an object.
    Tell,
    /// A past-tense speech verb, which is never an action: `said`.
    Told,
    /// Like `Told`, but only if its object is a text: `mentioned`, `推荐`.
    Mention,
    /// An adverb of repetition: `again`, `一遍`.
    Again,

    /// Starts a request regardless of the preceding words: `please`, `can you`.
    Opener,
    /// Starts a request unless the preceding word is its subject: `能`.
    Modal,
    /// Marks a clause as imperative: `把`, `一下`.
    Softener,
    /// A word that does not affect the classification: `um`, `thanks`.
    Padding,
    /// States how to perform the action, and may be followed by unknown words: `into`, `briefly`.
    Manner,
    /// The name of a language. After `Manner` it requests a translation without a verb.
    Language,
    /// The reason for a request, which is a separate clause: `sorry`, `没听清`.
    Reason,
    /// A conjunction: `and`, `然后`.
    Joiner,

    /// A second-person word before a noun: `your`, `你`.
    Your,
    /// A second-person possessive after a noun: `of yours`.
    Yours,
    /// A second-person subject, which makes the following action a statement: `you`.
    You,
    /// A first-person pronoun: `I`, `我`.
    Me,
    /// A first-person possessive: `my`, `我的`.
    Mine,
    /// A third party: `she`, `老板`.
    Person,

    /// A modifier that selects the latest item: `previous`, `刚才`.
    Recent,
    /// Like `Recent`, but can refer to a reply without a noun: `上一条`.
    Last,
    /// Like `Recent`, but only before a speech verb: `just`.
    Just,
    /// A modifier that selects an earlier item: `first`, `昨天`.
    Older,
    /// The whole chat, or several replies.
    Whole,
    /// A determiner that can refer to a reply without a noun: `这条`.
    Measure,
    /// Any other determiner: `the`, `这个`.
    This,
    /// Refers to an object that was named earlier: `it`.
    Pronoun,
    /// The attributive particle: `的`.
    Of,
    /// Introduces a topic or a basis: `about`, `based on`, `关于`.
    Topic,
    /// Like `Within` before "your last reply", and like `Manner` elsewhere: `in`.
    Locative,
    /// Marks a container or an origin: `里`, `from`.
    Within,
    /// A noun that refers to the latest reply after a demonstrative: `answer`.
    Answer,
    /// A noun for a message by any author: `message`.
    Reply,
    /// A noun for speech, which is the assistant's in a request to repeat it: `words`, `话`.
    Speech,
    /// A kind of text, which is a reply if the assistant is its author: `steps`, `poem`, `解释`.
    Text,
    /// A generic noun, which is a reply only if it is the assistant's and recent: `stuff`, `内容`.
    Content,
    /// A container of text outside the chat: `screenshot`, `email`.
    Source,

    /// A negation or a prohibition: `don't`, `不要`.
    Negation,
    /// Marks a question or a statement about the action: `why`, `did`.
    Doubt,
    /// Marks the action as completed, or as the subject of a statement: `了`, `是`.
    Done,
    /// Defers the action of its clause to a later turn: `later`, `明天`.
    Later,
    /// Makes a later action part of a statement and not an imperative: `will`, `usually`.
    Auxiliary,
    /// A condition, a habit or a plan. It rejects a request in the same sentence: `if`, `每次`.
    Condition,
    /// A complaint, a threat or a retraction. It rejects the whole message: `never mind`.
    Veto,

    /// A name of the label. The profile's markers are added to this list.
    Label,
    /// Asks for a definition: `mean`, `什么意思`.
    Meaning,

    /// One or more punctuation characters or symbols.
    #[serde(skip)]
    Punctuation,
    /// Whitespace that separates phrases of an unspaced script.
    #[serde(skip)]
    Space,
    /// An opening or closing quotation mark.
    #[serde(skip)]
    QuoteMark,

    /// Any other word. An entry in this list prevents a match of a shorter entry inside it.
    Unknown,
}

impl WordCategory {
    /// Whether the token can occur anywhere in a request without changing its action or object.
    pub(crate) fn is_filler(self) -> bool {
        use WordCategory::{Just, Language, Manner, Padding, Pronoun, Topic};
        self.is_request_marker()
            || matches!(self, Just | Language | Manner | Padding | Pronoun | Topic)
    }

    /// Whether the token indicates that its clause is a request.
    pub(crate) fn is_request_marker(self) -> bool {
        matches!(self, Self::Opener | Self::Modal | Self::Softener | Self::Again)
    }

    /// Whether the token separates two phrases.
    pub(crate) fn is_separator(self) -> bool {
        matches!(self, Self::Punctuation | Self::Space)
    }
}
