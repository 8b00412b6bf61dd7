//! Whatever is written to the inputs, and whenever it commits, an incremental refresh gives the query's rows.
//!
//! `CREEL_SEEDS=100` tries more seeds than CI has time for, from `CREEL_FIRST_SEED` on, each for `CREEL_ROUNDS` rounds.

mod queries;
mod writers;

use fastrand::Rng;

use self::writers::Writers;
use crate::support::Project;

#[test]
fn every_shape_follows_random_changes() {
    check(|project, _| project.define_all(include_str!("shapes.sql")));
}

#[test]
fn random_nested_queries_follow_random_changes() {
    check(|project, random| {
        for number in 0..12 {
            project.define(&format!("random_{number}"), &queries::make(random, 2 + number % 2));
        }
    });
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

fn check(define: impl Fn(&Project, &mut Rng)) {
    let first = setting("CREEL_FIRST_SEED", 0);
    for seed in first..first + setting("CREEL_SEEDS", 1) {
        let mut random = Rng::with_seed(seed);
        let project = Project::with_tables(writers::TABLES);
        define(&project, &mut random);
        let mut writers = Writers::new(&project, random);
        project.refresh();
        project.assert_columns();

        let rounds = setting("CREEL_ROUNDS", 6);
        for round in 1..=rounds {
            println!("seed {seed}, round {round}");
            writers.write(round == rounds);
            project.refresh();
            assert_eq!(project.refreshed_in_full(), [""; 0]);
        }
        // Changes that reach no table would pass too.
        let moved = "SELECT count(DISTINCT name) FROM creel.refreshes WHERE mode = 'incremental' AND rows_deleted > 0";
        assert!(project.value(moved).parse::<usize>().unwrap() * 3 > project.definitions().len());
    }
}
