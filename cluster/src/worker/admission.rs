//! Whether this worker may work for a job. Once it may, it keeps the project as it read it, whatever becomes of the files.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use creel_shared::project::StoreAddress;
use creel_shared::turn::JobId;

use super::{Again, Shop, Stages, engine_with_protocol};
use crate::likeness::token_of;
use crate::protocol::{REFUSED, Ticket};

const JOBS_KEPT: usize = 16;

pub(super) enum Verdict {
    Admitted(Arc<dyn Stages>),
    /// It is judged again each time, since the files may have been mended. This keeps it from being told twice.
    Refused(String),
}

/// The most recently used first.
#[derive(Default)]
pub(super) struct Admissions(Mutex<VecDeque<(JobId, Verdict)>>);

impl Admissions {
    fn all(&self) -> MutexGuard<'_, VecDeque<(JobId, Verdict)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stages(&self, job: JobId) -> Option<Arc<dyn Stages>> {
        self.all().iter().find_map(|known| match known {
            (id, Verdict::Admitted(stages)) if *id == job => Some(stages.clone()),
            _ => None,
        })
    }

    /// Gives the verdict before it.
    fn keep(&self, job: JobId, verdict: Verdict) -> Option<Verdict> {
        let before = self.forget(job);
        let mut all = self.all();
        all.push_front((job, verdict));
        all.truncate(JOBS_KEPT);
        before
    }

    pub fn forget(&self, job: JobId) -> Option<Verdict> {
        let mut all = self.all();
        let place = all.iter().position(|(id, _)| *id == job)?;
        all.remove(place).map(|(_, verdict)| verdict)
    }
}

impl Shop {
    pub(super) async fn admit(&self, ticket: &Ticket) -> Result<Arc<dyn Stages>, Again> {
        let job = ticket.job;
        let judged = match self.admissions.stages(job) {
            Some(stages) => Ok(stages),
            None => self.judge(ticket).await?,
        };
        let why = match judged {
            Ok(stages) => {
                self.admissions.keep(job, Verdict::Admitted(stages.clone()));
                return Ok(stages);
            }
            Err(why) => format!("{REFUSED} {why}"),
        };
        let before = self.admissions.keep(job, Verdict::Refused(why.clone()));
        if !matches!(before, Some(Verdict::Refused(told)) if told == why) {
            self.warn(job, &why).await?;
        }
        Err(Again(why))
    }

    async fn judge(&self, Ticket { job, engine }: &Ticket) -> Result<Result<Arc<dyn Stages>, String>, Again> {
        let (own_engine, store) = (engine_with_protocol(&self.worker.engine), &self.worker.settings.store);
        if own_engine != *engine {
            return Ok(Err(format!("it runs {own_engine}, and the command {engine}")));
        }
        let mut faults = Vec::new();
        if let (StoreAddress::Folder { shown, .. }, Some(token)) = (store, token_of(store, *job))
            && !token.exists()
        {
            faults.push(format!(
                "its store is the folder {shown}, which it does not share with the command; \
                 give them all one bucket as `store`, or a folder that all of them mount"
            ));
        }
        let Some((command, likeness)) = self.jobs.read(*job).await? else {
            faults.push("its database is not the command's; give them all one `database`".to_owned());
            return Ok(Err(faults.join(", and ")));
        };
        match self.worker.project.read(&command) {
            Err(why) => faults.push(why),
            Ok((own, stages)) => match own.differences(&likeness) {
                None if faults.is_empty() => return Ok(Ok(stages)),
                found => faults.extend(found.map(|found| format!("its project is not the command's: {found}"))),
            },
        }
        Ok(Err(faults.join(", and ")))
    }
}
