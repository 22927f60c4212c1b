//! `Message::find_unread`.

use echoguard::{Guard, Message, Unread, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

#[rstest]
#[case(json!({"role": "bot", "content": "Hi"}), Some(Unread::Role("bot")))]
#[case(json!({"from": "narrator", "value": "Hi"}), Some(Unread::Role("narrator")))]
#[case(json!({"type": "utterance", "text": "Hi"}), Some(Unread::Role("utterance")))]
#[case(json!({"role": "assistant", "text": "Hi"}), Some(Unread::Key("text")))]
#[case(json!({"role": "assistant", "said": "Hi there"}), Some(Unread::Key("said")))]
#[case(json!({"role": "assistant", "content": "Hi", "text": "Bye"}), Some(Unread::Key("text")))]
#[case(json!({"role": "user", "content": {"text": "Hi"}}), Some(Unread::Key("content")))]
#[case(json!({"role": "assistant", "content": null, "audio": {"transcript": "Hi there"}}), Some(Unread::Key("audio")))]
#[case(json!({"role": "assistant", "content": "Bye", "parts": [{"type": "text", "text": "Hi"}]}), Some(Unread::Key("content")))]
#[case(json!({"role": "assistant", "content": [{"type": "markdown", "value": "Hi"}]}), Some(Unread::Part("markdown")))]
#[case(json!({"role": "assistant", "content": [{"type": "text", "text": {"value": "Hi"}}]}), Some(Unread::Part("text")))]
#[case(json!({"role": "assistant", "content": [{"speech": "你好"}]}), Some(Unread::Part("speech")))]
#[case(json!({"role": "assistant", "content": "Hi", "text": "Hi", "sent": "June 5, 2024 3:04pm"}), None)]
#[case(json!({"role": "assistant", "content": "", "created_at": "2024-06-05 15:04"}), None)]
#[case(json!({"role": "assistant", "content": null, "reasoning_content": "Let me think."}), None)]
#[case(json!({"role": "assistant", "content": [{"type": "spinner", "id": "a1"}]}), None)]
#[case(json!({"type": "compaction", "encrypted_content": "x"}), None)]
#[case(json!({"id": "msg_1"}), None)]
#[case(json!({"type": "model_output", "content": {"text": "Hi"}}), Some(Unread::Key("content")))]
fn names_what_may_hide_text(#[case] message: Value, #[case] expected: Option<Unread<'static>>) {
    assert_eq!(Message::new(&message).find_unread(), expected);
    let history = [message];
    assert_eq!(
        *Guard::default().view(&history, &ViewOptions::default()).unwrap().messages[0],
        history[0]
    );
}
