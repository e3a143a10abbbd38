//! Which of the given orders can start.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ringfence_config::{Order, nearest};
use ringfence_journal::RunId;

use super::{BacklogContext, Need};
use crate::host::{Recorder, Starter};
use crate::{Request, Result, RunError};

/// The runs of the given orders, each list in their order.
pub(super) struct Admitted {
    /// Those that were accepted or ready already.
    pub(super) kept: Vec<RunId>,
    pub(super) begun: Vec<Arc<Recorder>>,
}

/// Begins each order whose id is its own, whose `needs` are known and whose work is to be done. A cycle begins none.
pub(super) fn admit(
    context: &BacklogContext,
    starter: &Starter,
    request: &Request,
    orders: &[Order],
) -> Result<Admitted> {
    let graph = graph(context, orders)?;
    let mut refused = BTreeSet::new();
    let (mut kept, mut begun) = (BTreeMap::new(), BTreeMap::new());
    let mut admit_one = |order: &Order, refused: &BTreeSet<&String>| {
        let listener = context.listener.listener(Some(&order.id));
        if request.from_folders.contains(&order.id)
            && let Some(run) = starter.proven_before(order)?
        {
            listener.kept(&run);
            kept.insert(order.id.clone(), run.id);
        } else {
            check_needs(order, &graph, refused)?;
            begun.insert(order.id.clone(), Arc::new(starter.begin(order, listener)?));
        }
        Ok(())
    };
    for id in needs_first(&graph, orders.iter().map(|order| &order.id)).map_err(RunError::Cycle)? {
        let outcome = match orders
            .iter()
            .filter(|order| order.id == *id)
            .collect::<Vec<_>>()[..]
        {
            [] => continue,
            [order] => admit_one(order, &refused),
            ref alike => Err(RunError::SameId {
                id: id.clone(),
                files: alike
                    .iter()
                    .filter_map(|order| Some(order.path.as_ref()?.display().to_string()))
                    .collect(),
            }),
        };
        if let Err(error) = outcome {
            refused.insert(id);
            context.listener.trouble(error);
        }
    }
    let ids = || orders.iter().map(|order| &order.id);
    Ok(Admitted {
        kept: ids().filter_map(|id| kept.remove(id)).collect(),
        begun: ids().filter_map(|id| begun.remove(id)).collect(),
    })
}

/// What each known order needs: those given, and the earlier ones that they lead to.
type Graph = BTreeMap<String, Vec<String>>;

fn graph(context: &BacklogContext, orders: &[Order]) -> Result<Graph> {
    let mut graph: Graph = orders
        .iter()
        .map(|order| (order.id.clone(), order.needs.clone()))
        .collect();
    let mut unseen: Vec<_> = graph.values().flatten().cloned().collect();
    while let Some(id) = unseen.pop() {
        if graph.contains_key(&id) {
            continue;
        }
        let needs = match Need::of(&id, &context.journal, &context.host.repo)? {
            Need::Unknown => continue,
            Need::Run(run) if !run.is_closed() => run.start.order.needs,
            _ => Vec::new(),
        };
        unseen.extend_from_slice(&needs);
        graph.insert(id, needs);
    }
    Ok(graph)
}

fn check_needs(order: &Order, graph: &Graph, refused: &BTreeSet<&String>) -> Result<()> {
    order
        .needs
        .iter()
        .try_for_each(|need| match graph.get(need) {
            None => Err(RunError::UnknownNeed {
                order: order.id.clone(),
                need: need.clone(),
                nearest: nearest(
                    need,
                    graph
                        .keys()
                        .map(String::as_str)
                        .filter(|id| *id != order.id),
                )
                .map(String::from),
            }),
            Some(_) if refused.contains(need) => {
                Err(RunError::NeedRefused(order.id.clone(), need.clone()))
            }
            Some(_) => Ok(()),
        })
}

/// These ids and all that they need, each once and after its needs. The error is a cycle, from an id back to it.
fn needs_first<'a>(
    graph: &'a Graph,
    ids: impl Iterator<Item = &'a String>,
) -> Result<Vec<&'a String>, Vec<String>> {
    fn visit<'a>(
        graph: &'a Graph,
        id: &'a String,
        path: &mut Vec<&'a String>,
        sorted: &mut Vec<&'a String>,
    ) -> Result<(), Vec<String>> {
        if let Some(start) = path.iter().position(|earlier| *earlier == id) {
            return Err(path[start..].iter().copied().chain([id]).cloned().collect());
        }
        if !sorted.contains(&id) {
            path.push(id);
            graph
                .get(id)
                .into_iter()
                .flatten()
                .try_for_each(|need| visit(graph, need, path, sorted))?;
            sorted.extend(path.pop());
        }
        Ok(())
    }
    let mut sorted = Vec::new();
    ids.into_iter()
        .try_for_each(|id| visit(graph, id, &mut Vec::new(), &mut sorted))?;
    Ok(sorted)
}
