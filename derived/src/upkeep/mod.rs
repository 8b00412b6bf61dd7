//! Running a plan: building its state afresh, or passing changes up through it.
//!
//! A change is rows with a weight `_w`: how many copies came, or went if it is negative. Groups and latest rows keep
//! their results in tables of schema `creel`. Nodes are taken in order, so when one is reached, everything below it
//! reads as it is now, and what was there before is that less its change.

mod group;
mod join;
mod latest;
mod rows;
mod state;

use std::collections::HashMap;

use creel_loader::db::{Db, Result};

pub(crate) use self::state::{drop_states, state_table};
use crate::capture::Capture;
use crate::catalog::{Column, Relation};
use crate::plan::{Col, NodeId, Operator, Plan};
use crate::scratch::Scratch;
use crate::sql::listed;

pub(crate) struct Upkeep<'a> {
    plan: &'a Plan,
    relations: &'a [Relation],
    /// The definition's name.
    name: &'a str,
    /// The columns of each `UNION ALL` and of each input to a group or a latest row, as Postgres types them.
    types: HashMap<NodeId, Vec<Column>>,
    /// Only of the nodes that have one.
    changes: HashMap<NodeId, Change>,
}

#[derive(Clone)]
enum Change {
    /// A query, in which a row may come and go again.
    Loose(String),
    /// A table that has each row once, and only if it was or is really there.
    Settled(String),
}

impl Change {
    fn as_table(&self) -> String {
        match self {
            Self::Loose(query) => format!("({query})"),
            Self::Settled(table) => table.clone(),
        }
    }
}

impl<'a> Upkeep<'a> {
    pub fn new(plan: &'a Plan, relations: &'a [Relation], name: &'a str) -> Self {
        Self { plan, relations, name, types: HashMap::new(), changes: HashMap::new() }
    }

    /// Makes every state table, and gives a query for the result.
    pub async fn build(mut self, db: &mut Db) -> Result<String> {
        for id in self.plan.ids() {
            self.learn_types(db, id).await?;
            match &self.plan[id].operator {
                Operator::Group(group) => self.build_group(db, id, group).await?,
                Operator::Latest(latest) => self.build_latest(db, id, latest).await?,
                _ => {}
            }
        }
        Ok(self.rows(self.plan.root()))
    }

    /// Brings the state up to date with the changes that `position` lacks. Gives the result's change, as a query.
    pub async fn advance(
        mut self,
        db: &mut Db,
        scratch: &mut Scratch,
        changed: &[&Capture],
        position: &str,
    ) -> Result<Option<String>> {
        for id in self.plan.ids() {
            self.learn_types(db, id).await?;
            let node = &self.plan[id];
            let change = match &node.operator {
                Operator::Constant(_) => None,
                Operator::Table { relation, attributes } => {
                    let relation = &self.relations[*relation];
                    match changed.iter().find(|capture| capture.relation == relation.oid) {
                        None => None,
                        Some(capture) => {
                            let numbers = attributes.iter().map(|&place| relation.columns[place].number);
                            let logged = capture.changes(numbers.zip(&node.columns), position);
                            scratch.settle(db, &node.columns, &logged).await?.map(Change::Settled)
                        }
                    }
                }
                Operator::Select(branches) => self.change_of_select(id, branches),
                Operator::Join(join) => self.advance_join(db, scratch, id, join).await?,
                Operator::Group(group) => self.advance_group(db, scratch, id, group).await?,
                Operator::Latest(latest) => self.advance_latest(db, scratch, id, latest).await?,
            };
            self.changes.extend(change.map(|change| (id, change)));
        }
        let root = self.plan.root();
        let select =
            |change: Change| format!("SELECT {} FROM {} r", listed(self.columns(root), ["_w"]), change.as_table());
        Ok(self.changes.get(&root).cloned().map(select))
    }

    /// A node's change as a table, if anything is left of it.
    async fn settled(&mut self, db: &mut Db, scratch: &mut Scratch, id: NodeId) -> Result<Option<String>> {
        let table = match self.changes.remove(&id) {
            None => None,
            Some(Change::Settled(table)) => Some(table),
            Some(Change::Loose(query)) => scratch.settle(db, self.columns(id), &query).await?,
        };
        self.changes.extend(table.clone().map(|table| (id, Change::Settled(table))));
        Ok(table)
    }

    async fn learn_types(&mut self, db: &mut Db, id: NodeId) -> Result<()> {
        let typed = match &self.plan[id].operator {
            Operator::Select(branches) if branches.len() > 1 => id,
            Operator::Group(group) => group.input,
            Operator::Latest(latest) => latest.input,
            _ => return Ok(()),
        };
        if !self.types.contains_key(&typed) {
            let columns = Column::of_query(db, &self.rows(typed)).await?;
            self.types.insert(typed, columns);
        }
        Ok(())
    }

    fn type_of(&self, id: NodeId, column: Col) -> Option<&Column> {
        self.types.get(&id)?.iter().find(|known| known.name == column.to_string())
    }

    fn columns(&self, id: NodeId) -> &'a [Col] {
        &self.plan[id].columns
    }
}
