use ringfence_project::Rules;
use ringfence_run::{Backlog, Request};

use crate::context::{self, ConfigOption};
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::limits::SharedBudgetOption;
use crate::runs::orders::Orders;
use crate::runs::unattended::Attendance;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    orders: Orders,
    /// Start from the merge base with this revision, instead of from HEAD
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Let setup run, with network, if the change alters dependencies
    #[arg(long)]
    allow_dependencies: bool,
    #[command(flatten)]
    shared_budget: SharedBudgetOption,
    #[command(flatten)]
    attendance: Attendance,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(args: Args, plan_only: bool) -> Result<Exit, CliError> {
    let host = context::host()?;
    context::catch_interrupts(&host);
    let base = match args.base {
        named @ Some(_) => super::gate::find_base(&host.repo, named)?,
        None => host.repo.head()?,
    };
    let project = args.config.open(host.clone(), Rules::Commit(base))?;
    let orders = args.orders.read()?;
    let request = Request {
        base,
        plan_only,
        allow_dependencies: args.allow_dependencies,
        shared_budget: args.shared_budget.get(),
    };
    let reporter = args.attendance.reporter(orders.len());
    let backlog = Backlog::begin(project, &request, &orders, &reporter)?;
    args.attendance.see_through(&host, backlog, &reporter)
}
