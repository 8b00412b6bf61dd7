//! Reading an archived response as if it had just been fetched.

use std::sync::Arc;

use super::{Archive, ArchiveError};
use crate::reading::{Inherited, Reader, Reading};
use crate::response::Fetch;

impl Archive {
    pub async fn read_page(
        &self,
        reader: &Arc<dyn Reader>,
        fetch: &Fetch,
        inherited: Inherited,
    ) -> Result<Reading, ArchiveError> {
        let Some(response) = fetch.response() else { return Ok(reader.read(fetch, &Default::default(), &inherited)) };
        let (reader, fetch) = (reader.clone(), fetch.clone());
        self.with_body(&response.raw_key, move |body| reader.read(&fetch, &body, &inherited)).await
    }
}
