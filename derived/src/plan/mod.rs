//! A query as a few operators whose changes can be worked out from the changes of their inputs.
//!
//! The text is Postgres's own printing of the query, so stars are expanded, ordinals resolved and every operation
//! is in parentheses. Each column gets one name in the whole plan, so an expression reads the same in any operator.
//! What is not understood is [`Unsupported`], and never guessed at.

mod from;
mod grouping;
mod parse;
mod prune;
mod query;
mod scope;
mod select;
mod term;
mod trace;

use std::ops::Index;

pub(crate) use term::{Col, Term};
pub(crate) use trace::Origin;

use crate::catalog::Relation;

/// A CTE is planned once for each use, so a short query can make a vast plan.
const MAX_NODES: usize = 500;

/// What a query has that cannot be kept incrementally, to follow "its query has".
#[derive(Debug)]
pub(crate) struct Unsupported(pub String);

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(pub usize);

/// Each node comes after its inputs, and the last is the query.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub nodes: Vec<Node>,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub columns: Vec<Col>,
    pub operator: Operator,
}

#[derive(Debug)]
pub(crate) enum Operator {
    /// `attributes` are the places, among the relation's columns, of the node's.
    Table {
        relation: usize,
        attributes: Vec<usize>,
    },
    /// A `VALUES` list, or the one empty row under a `SELECT` with no `FROM`.
    Constant(String),
    /// A filter and projection, or the `UNION ALL` of several.
    Select(Vec<Branch>),
    Join(Join),
    Group(Group),
    Latest(Latest),
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub input: NodeId,
    pub filter: Vec<Term>,
    /// One for each of the node's columns.
    pub terms: Vec<Term>,
}

#[derive(Debug)]
pub(crate) struct Join {
    pub left: NodeId,
    pub right: NodeId,
    pub keeps_left: bool,
    pub on: Vec<Term>,
}

/// With no aggregates, it is `DISTINCT`. With no keys, it has one row even when its input has none.
#[derive(Debug)]
pub(crate) struct Group {
    pub input: NodeId,
    pub keys: Vec<Col>,
    pub aggregates: Vec<Aggregate>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Aggregate {
    pub function: Function,
    pub argument: Col,
    pub result: Col,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Function {
    Count,
    Sum,
    Avg,
    Min,
    Max,
}

/// The first row of each key.
#[derive(Debug)]
pub(crate) struct Latest {
    pub input: NodeId,
    pub keys: Vec<Col>,
    /// Each with its direction, such as ` DESC NULLS LAST`.
    pub order: Vec<(Col, String)>,
    /// The column of `row_number()`.
    pub number: Option<Col>,
    /// False until a condition above is found to drop every row but the first.
    is_filtered: bool,
}

impl Plan {
    /// `relations` are all that the query reads, those behind views too.
    pub fn of(printed: &str, relations: &[Relation]) -> Result<Self> {
        let mut planner = query::Planner::new(relations);
        planner.text(printed)?;
        let mut plan = planner.plan;
        if plan.nodes.iter().any(|node| matches!(node.operator, Operator::Latest(Latest { is_filtered: false, .. }))) {
            return unsupported("a row_number() that is not filtered to 1");
        }
        plan.prune();
        Ok(plan)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    pub fn root(&self) -> NodeId {
        NodeId(self.nodes.len().saturating_sub(1))
    }

    /// Each relation that is read, once, with the places of the columns that are.
    pub fn tables(&self) -> Vec<(usize, Vec<usize>)> {
        let mut tables = std::collections::BTreeMap::<_, std::collections::BTreeSet<_>>::new();
        for node in &self.nodes {
            if let Operator::Table { relation, attributes } = &node.operator {
                tables.entry(*relation).or_default().extend(attributes);
            }
        }
        tables.into_iter().map(|(relation, attributes)| (relation, Vec::from_iter(attributes))).collect()
    }

    fn add(&mut self, columns: Vec<Col>, operator: Operator) -> Result<NodeId> {
        if self.nodes.len() >= MAX_NODES {
            return unsupported(format!("over {MAX_NODES} steps"));
        }
        self.nodes.push(Node { columns, operator });
        Ok(self.root())
    }
}

impl Index<NodeId> for Plan {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
