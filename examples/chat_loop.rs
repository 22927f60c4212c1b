//! The guard in a chat loop, around a model that copies its last reply and adds a comment.
//!
//!     cargo run --example chat_loop --no-default-features

use echoguard::{Ending, Guard, Message, Reasoning, Role, ViewOptions};
use serde_json::{Value, json};

/// A stub for a provider's streaming call.
fn call_model(request: &[Value]) -> Vec<String> {
    let last = request.iter().map(Message::new).rfind(|message| message.role() == Role::Assistant);
    let copied = last.map(|last| last.text().into_owned()).unwrap_or_default();
    let comments = copied.find("Screen comment").map_or("", |start| &copied[start..]);
    let reply = format!(
        "<think>Be cheerful.</think>Still here! {comments} Screen comment: A gull is eyeing your lunch. \
         Screen comment: The tide has reached the castle."
    );
    reply.split_inclusive(' ').map(String::from).collect()
}

fn main() -> Result<(), echoguard::Error> {
    let guard = Guard::default();
    let mut history = Vec::new();
    for line in ["Hello!", "Are you there?", "Please repeat your last reply."] {
        history.push(json!({"role": "user", "content": line}));
        println!("user:  {line}");

        let view = guard.view(&history, &ViewOptions::default())?;
        let mut turn = view.start_turn(Reasoning::Tagged);
        let request: Vec<Value> =
            view.messages.into_iter().map(|message| message.into_owned()).collect();

        print!("model: ");
        for chunk in call_model(&request) {
            print!("{}", turn.push(&chunk));
        }
        let outcome = turn.finish(Ending::Stop);
        println!("{} [{:?}]", outcome.released, outcome.status);
        history
            .extend(outcome.saved.iter().map(|text| json!({"role": "assistant", "content": text})));
    }
    Ok(())
}
