//! An agent that runs its role's `command`, and again for as long as the script `verify` fails.
//!
//! On a later try the command finds the end of the script's output in `$VERIFY_OUTPUT`.

use ringfence_sdk::Failure;
use ringfence_sdk::agent::{self, Action, Agent, Command, Ending, Event, Exit, Task};

/// A variable cannot hold much.
const OUTPUT_BYTES: usize = 4000;

ringfence_sdk::settings! {
    struct Settings {
        /// Run by `sh -c` after each try.
        verify: String = "make test".into(),
        tries: u32 = 3,
    }
}

struct UntilGreen {
    settings: Settings,
    work: Command,
    tried: u32,
    is_verifying: bool,
}
agent::export!(UntilGreen);

impl Agent for UntilGreen {
    type Settings = Settings;

    fn start(settings: Settings, task: Task) -> Result<(Self, Action), Failure> {
        let work = Command {
            model_access: task.model.is_some(),
            ..Command::new(task.required_command()?)
        };
        let first = Action::Run(work.clone());
        Ok((
            Self {
                settings,
                work,
                tried: 1,
                is_verifying: false,
            },
            first,
        ))
    }

    fn step(&mut self, event: Event) -> Action {
        let Event::Ran(ran) = event else {
            return Action::Finish(Ending::unexpected(event));
        };
        match (self.is_verifying, ran.exit == Exit::Code(0)) {
            (false, false) => Action::Finish(Ending::Broke(format!("the command {}", ran.exit))),
            (false, true) => {
                self.is_verifying = true;
                Action::Run(Command::new(&self.settings.verify))
            }
            (true, false) if self.tried < self.settings.tries => {
                (self.tried, self.is_verifying) = (self.tried + 1, false);
                let output = ran.output.replace('\0', "");
                let start = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES));
                Action::Run(self.work.clone().env("VERIFY_OUTPUT", &output[start..]))
            }
            // The gates decide whether the work is good, also after the last try.
            (true, _) => Action::Finish(Ending::Done),
        }
    }
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::agent::testing::{play, ran, task};

    use super::*;

    #[test]
    fn it_stops_after_its_last_try() {
        let settings = Settings {
            tries: 1,
            ..Settings::default()
        };
        let actions = play::<UntilGreen>(settings, task("work"), [ran(0, ""), ran(1, "")]).unwrap();
        assert_eq!(actions.last(), Some(&Action::Finish(Ending::Done)));
    }
}
