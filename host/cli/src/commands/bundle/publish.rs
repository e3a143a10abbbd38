//! Making a bundle and handing it out. None of this needs a repository.

use std::path::{Path, PathBuf};

use ringfence_bundle::{
    Bundle, BundleError, Location, Manifest, RECIPE_FILE, Recipe, Signers, Version,
};
use ringfence_config::{BundleName, Home};

use super::{examining, get, locate, remote, say, show_changes};
use crate::error::CliError;

#[derive(clap::Args)]
pub(crate) struct Pack {
    /// Components, or a .toml file that lists them [default: bundle.toml]
    #[arg(value_name = "COMPONENT")]
    files: Vec<PathBuf>,
    /// What repositories will call it
    #[arg(long, value_parser = |text: &str| BundleName::try_from(text.to_owned()))]
    name: Option<BundleName>,
    /// Such as 1.0 or 2.1.0-rc.1
    #[arg(long, value_parser = |text: &str| Version::try_from(text.to_owned()))]
    version: Option<Version>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn pack(args: Pack) -> Result<(), CliError> {
    let recipe = recipe(&args.files)?;
    let missing = |key| {
        CliError::usage(format_args!("the bundle has no {key}")).hint(format_args!(
            "give `--{key}`, or put `{key}` in {RECIPE_FILE}"
        ))
    };
    let name = (args.name.or(recipe.name.clone())).ok_or_else(|| missing("name"))?;
    let version = (args.version.or(recipe.version.clone())).ok_or_else(|| missing("version"))?;
    let bundle = examining(&Home::locate()?, |validator| {
        recipe.pack(name, version, validator)
    })?;
    bundle.write(&args.output)?;
    say(format_args!(
        "Packed {} into {}.",
        title(&bundle),
        args.output.display()
    ))?;
    show_changes(None, bundle.manifest())
}

fn recipe(files: &[PathBuf]) -> Result<Recipe, CliError> {
    let is_recipe = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    };
    let (recipes, components): (Vec<_>, Vec<_>) = files.iter().partition(is_recipe);
    let mut recipe = match recipes[..] {
        [] if components.is_empty() => Recipe::read(RECIPE_FILE.as_ref())?,
        [] => Recipe::default(),
        [one] => Recipe::read(one)?,
        _ => return Err(CliError::usage("a bundle has one recipe").hint("name one .toml file")),
    };
    for component in components {
        recipe.add(component)?;
    }
    Ok(recipe)
}

pub(super) fn sign(file: &Path, key: &Path) -> Result<(), CliError> {
    let signed = Bundle::read(file)?.signed_with(key)?;
    signed.write(file)?;
    say(format_args!(
        "Signed {} with {}.",
        title(&signed),
        signed.signer()?
    ))
}

pub(super) fn push(file: &Path, reference: &str) -> Result<(), CliError> {
    let Location::Registry(parsed) = Location::parse(reference)? else {
        return Err(BundleError::Location(format!("`{reference}` names no registry")).into());
    };
    let bundle = Bundle::read(file)?;
    let digest = remote().push(&bundle, &parsed)?;
    say(format_args!(
        "Pushed {} to {reference}@{digest}",
        title(&bundle)
    ))
}

pub(super) fn verify(source: &str) -> Result<(), CliError> {
    let bundle = get(&locate(source)?)?;
    vouch_for(&bundle, &Home::locate()?)?;
    show_changes(None, bundle.manifest())
}

/// Says who signed it, unless that is nobody who counts or its components do not work.
pub(super) fn vouch_for(bundle: &Bundle, home: &Home) -> Result<(), CliError> {
    let signers = Signers::load(home)?;
    let signer = signers.vouch_for(bundle)?;
    examining(home, |validator| validator.examine(bundle))?;
    say(format_args!(
        "{} is intact, and signed by {signer}.",
        title(bundle)
    ))
}

pub(super) fn title(bundle: &Bundle) -> String {
    let Manifest { name, version, .. } = bundle.manifest();
    format!("{name} {version}")
}
