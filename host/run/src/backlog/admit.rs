//! Which of the given orders can start.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ringfence_config::{Order, nearest};

use super::{Desk, Need};
use crate::host::{Recorder, Starter};
use crate::{Result, RunError};

/// Begins each order whose id is its own and whose `needs` are known. A cycle begins none.
pub(super) fn admit(
    desk: &Desk,
    starter: &Starter,
    orders: &[Order],
) -> Result<Vec<Arc<Recorder>>> {
    let graph = graph(desk, orders)?;
    let mut refused = BTreeSet::new();
    let mut begun = BTreeMap::new();
    for id in needs_first(&graph, orders.iter().map(|order| &order.id)).map_err(RunError::Cycle)? {
        let outcome = match orders
            .iter()
            .filter(|order| order.id == *id)
            .collect::<Vec<_>>()[..]
        {
            [] => continue,
            [order] => check_needs(order, &graph, &refused)
                .and_then(|()| starter.begin(order, desk.audience.listener(Some(id)))),
            _ => Err(RunError::SameId(id.clone())),
        };
        match outcome {
            Ok(recorder) => drop(begun.insert(id, Arc::new(recorder))),
            Err(error) => {
                refused.insert(id);
                desk.audience.trouble(error);
            }
        }
    }
    Ok(orders
        .iter()
        .filter_map(|order| begun.remove(&order.id))
        .collect())
}

/// What each known order needs: those given, and the earlier ones that they lead to.
type Graph = BTreeMap<String, Vec<String>>;

fn graph(desk: &Desk, orders: &[Order]) -> Result<Graph> {
    let mut graph: Graph = orders
        .iter()
        .map(|order| (order.id.clone(), order.needs.clone()))
        .collect();
    let mut unseen: Vec<_> = graph.values().flatten().cloned().collect();
    while let Some(id) = unseen.pop() {
        if graph.contains_key(&id) {
            continue;
        }
        let needs = match Need::of(&id, &desk.journal, &desk.host.repo)? {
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
