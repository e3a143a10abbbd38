use std::fs;
use std::path::{Path, PathBuf};

use crate::job::Overlay;
use crate::{JailError, Result};

/// Where a cell's files are on the host.
pub struct Layout {
    /// An absolute path for one cell at a time. Until a reboot, a later one finds its files there.
    pub folder: PathBuf,
    /// What earlier cells wrote, the latest first. They are read and never changed.
    pub layers: Vec<PathBuf>,
    /// Folders of the host's, each read-only at a path under `/ringfence`.
    pub shared: Vec<(PathBuf, PathBuf)>,
}

impl Layout {
    /// Where all changes to the tree and the home go. It can be a layer of later cells.
    pub fn written(&self) -> PathBuf {
        self.folder.join("written")
    }

    /// The part of [`written`](Self::written) that is the tree's. It may be filled beforehand.
    pub fn written_tree(&self) -> PathBuf {
        self.written().join("tree")
    }

    /// The host's name for `$RINGFENCE_OUT`.
    pub fn out(&self) -> PathBuf {
        self.folder.join("out")
    }

    pub(crate) fn mounted(&self, name: &str) -> PathBuf {
        self.folder.join("mounted").join(name)
    }

    pub(crate) fn overlay(&self, name: &str, bottom: &Path) -> Result<Overlay> {
        let layers = self.layers.iter().map(|layer| layer.join(name));
        let overlay = Overlay {
            lower: layers
                .filter(|part| part.is_dir())
                .chain([bottom.into()])
                .collect(),
            upper: self.written().join(name),
            work: self.folder.join("overlay").join(name),
            at: self.mounted(name),
        };
        make_folders([&overlay.upper, &overlay.work])?;
        // An earlier cell's mark that it synced nothing, over which the kernel would not mount.
        _ = fs::remove_dir_all(overlay.work.join("work/incompat"));
        Ok(overlay)
    }
}

pub(crate) fn make_folders<const N: usize>(folders: [&PathBuf; N]) -> Result<()> {
    folders
        .into_iter()
        .try_for_each(|folder| fs::create_dir_all(folder).map_err(JailError::at(folder)))
}
