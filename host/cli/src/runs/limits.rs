//! Budgets on the command line.

use std::error::Error;

use ringfence_config::SharedBudget;
use ringfence_gateway::nano_usd;
use ringfence_journal::Raise;

type Parsed<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The `--shared-budget` option.
#[derive(clap::Args)]
pub(crate) struct SharedBudgetOption {
    /// The most that all undecided orders may spend together: usd=N or tokens=N
    #[arg(long, value_name = "LIMIT=AMOUNT", value_delimiter = ',', value_parser = parse_shared)]
    shared_budget: Vec<SharedBudget>,
}

impl SharedBudgetOption {
    pub(crate) fn get(&self) -> SharedBudget {
        self.shared_budget
            .iter()
            .fold(SharedBudget::default(), |all, one| one.or(all))
    }
}

pub(crate) fn parse_raise(text: &str) -> Parsed<Raise> {
    let none = Raise::default();
    match text.split_once('=') {
        Some(("usd", amount)) => Ok(Raise {
            nano_usd: nano_usd(parse_money(amount)?),
            ..none
        }),
        Some(("tokens", amount)) => Ok(Raise {
            tokens: amount.parse()?,
            ..none
        }),
        Some(("time", amount)) => Ok(Raise {
            time: humantime::parse_duration(amount)?,
            ..none
        }),
        _ => Err("write usd=N, tokens=N or time=3h".into()),
    }
}

fn parse_shared(text: &str) -> Parsed<SharedBudget> {
    match text.split_once('=') {
        Some(("usd", amount)) => Ok(SharedBudget {
            usd: Some(parse_money(amount)?),
            tokens: None,
        }),
        Some(("tokens", amount)) => Ok(SharedBudget {
            usd: None,
            tokens: Some(amount.parse()?),
        }),
        _ => Err("write usd=N or tokens=N".into()),
    }
}

fn parse_money(amount: &str) -> Parsed<f64> {
    match amount.parse::<f64>()? {
        usd if usd.is_finite() && usd > 0.0 => Ok(usd),
        _ => Err("an amount of money is a finite number above zero".into()),
    }
}
