//! Gives each option the value of its flag, else of its variables, else of its key in the config file.

use std::{
    any::TypeId,
    collections::HashMap,
    error::Error as _,
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{
    Arg, ArgMatches, CommandFactory, FromArgMatches,
    error::{ContextKind, ErrorKind},
    parser::ValueSource,
};

use super::{Environment, Error, check, file, flags::Flags, values::UserPath};
use crate::json_file::JsonFile;

const MAX_CONFIG_MEGABYTES: u64 = 1;

/// Where a value came from, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Flag,
    Variable,
    AgentBrowserVariable,
    File,
}

/// One option and its names.
pub struct Setting {
    pub arg: Arg,
    pub flag: String,
    pub variable: String,
    pub agent_browser_variable: Option<String>,
}

impl Setting {
    pub fn all() -> Vec<Self> {
        let describe = |arg: &Arg| {
            let flag = arg.get_long()?.to_owned();
            Some(Self {
                variable: format!("BROWSER_MCP_{}", flag.to_uppercase().replace('-', "_")),
                agent_browser_variable: arg.get_env().map(|name| name.to_string_lossy().into_owned()),
                arg: arg.clone(),
                flag,
            })
        };
        Flags::command().get_arguments().filter_map(describe).collect()
    }
}

pub fn is_switch(arg: &Arg) -> bool {
    arg.get_value_parser().type_id() == TypeId::of::<bool>()
}

/// Where each option that was given came from, by its flag's name.
pub struct Sources {
    given: HashMap<String, Source>,
    config_folder: PathBuf,
    pub home: Option<PathBuf>,
}

struct Source {
    layer: Layer,
    /// How an error names it.
    name: String,
}

impl Sources {
    pub fn layer(&self, flag: &str) -> Option<Layer> {
        self.given.get(flag).map(|source| source.layer)
    }

    pub fn error(&self, flag: &str, cause: impl ToString) -> Error {
        let place = self.given.get(flag).map_or_else(|| format!("--{flag}"), |source| source.name.clone());
        Error::Invalid { place, cause: cause.to_string() }
    }

    /// A relative path in a config file starts from that file.
    pub fn path(&self, flag: &str, path: &UserPath) -> PathBuf {
        let base = if self.layer(flag) == Some(Layer::File) { &self.config_folder } else { Path::new("") };
        path.resolve(base, self.home.as_deref())
    }
}

pub fn parse(mut args: Vec<OsString>, environment: &Environment) -> Result<(Flags, Sources), Error> {
    let settings = Setting::all();
    check::close_switches(&mut args, settings.iter().map(|setting| &setting.arg).filter(|arg| is_switch(arg)));
    let home = ["HOME", "USERPROFILE"].into_iter().find_map(|name| environment.get(name)).map(PathBuf::from);
    let sources = Sources { given: HashMap::new(), config_folder: PathBuf::new(), home };
    let mut layers = Layers { command: command(), args, sources };

    let on_command_line = layers.matches()?;
    for setting in &settings {
        if on_command_line.value_source(setting.arg.get_id().as_str()) == Some(ValueSource::CommandLine) {
            let source = Source { layer: Layer::Flag, name: format!("--{}", setting.flag) };
            layers.sources.given.insert(setting.flag.clone(), source);
        }
        let variables = [
            (Layer::Variable, Some(&setting.variable)),
            (Layer::AgentBrowserVariable, setting.agent_browser_variable.as_ref()),
        ];
        for (layer, name) in variables.into_iter().filter_map(|(layer, name)| Some((layer, name?))) {
            if let Some(value) = environment.get(name) {
                let not_text = || Error::Invalid { place: name.clone(), cause: "the value is not UTF-8".into() };
                layers.offer(setting, value.to_str().ok_or_else(not_text)?, Source { layer, name: name.clone() })?;
            }
        }
    }

    if let Some(path) = layers.matches()?.get_one::<UserPath>("config") {
        let file = JsonFile::read(&layers.sources.path("config", path), MAX_CONFIG_MEGABYTES)?;
        layers.sources.config_folder = file.path.parent().map(Path::to_owned).unwrap_or_default();
        for entry in file::entries(&file, &settings)? {
            layers.offer(entry.setting, &entry.value, Source { layer: Layer::File, name: entry.place })?;
        }
    }
    Ok((Flags::from_arg_matches(&layers.matches()?).map_err(Error::Usage)?, layers.sources))
}

struct Layers {
    command: clap::Command,
    args: Vec<OsString>,
    sources: Sources,
}

impl Layers {
    fn matches(&self) -> Result<ArgMatches, Error> {
        self.command.clone().try_get_matches_from(&self.args).map_err(|error| {
            let arg = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            invalid(error, arg.split(' ').next().unwrap_or_default())
        })
    }

    /// Makes a value the option's default, unless a stronger layer gave one.
    fn offer(&mut self, setting: &Setting, value: &str, source: Source) -> Result<(), Error> {
        if self.sources.given.contains_key(&setting.flag) {
            return Ok(());
        }
        let alone = ["", &format!("--{}={value}", setting.flag)];
        self.command.clone().try_get_matches_from(alone).map_err(|error| invalid(error, &source.name))?;
        let command = std::mem::take(&mut self.command);
        self.command = command.mut_arg(setting.arg.get_id(), |arg| arg.default_value(value.to_owned()));
        self.sources.given.insert(setting.flag.clone(), source);
        Ok(())
    }
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), env!("CARGO_PKG_NAME"), &mut script);
    script
}

fn command() -> clap::Command {
    Flags::command().mut_args(|arg| {
        let arg = arg.env(None).global(true);
        if is_switch(&arg) { arg.num_args(0..=1).value_name("BOOL").default_missing_value("true") } else { arg }
    })
}

/// clap's own message repeats the value, which may be a key or a password.
fn invalid(error: clap::Error, place: &str) -> Error {
    match error.source().filter(|_| error.kind() == ErrorKind::ValueValidation) {
        Some(cause) => Error::Invalid { place: place.to_owned(), cause: cause.to_string() },
        None => Error::Usage(error),
    }
}
