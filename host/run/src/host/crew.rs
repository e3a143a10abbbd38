//! The agents, models and policy of a run, checked before any spend.

use ringfence_config::RoleConfig;
use ringfence_gateway::Model;
use ringfence_project::Project;
use ringfence_runtime::agent::Task;
use ringfence_runtime::{Kind, Plugin, Role, Source, policy};

use crate::Result;
use crate::record::role_name;

pub(super) struct Crew {
    members: Vec<Member>,
    pub(super) policy: Plugin,
    pub(super) policy_settings: String,
    /// The policy wants reviewers of another family than authors.
    pub(super) independent: bool,
}

/// One role that is filled.
pub(super) struct Member {
    role: Role,
    pub(super) agent: Plugin,
    pub(super) settings: String,
    table: RoleConfig,
    model: Option<Model>,
    /// Takes over after a failed round.
    stronger: Option<Model>,
}

impl Crew {
    /// `needed` are the roles that the command itself cannot do without.
    pub(super) fn prepare(project: &Project, needed: &[Role]) -> Result<Self> {
        let config = &project.config;
        let keys = ["mandate", "policy"];
        let policy = project.plugin(Kind::Policy, &config.mandate.policy, &keys)?;
        let policy_settings = config.mandate.settings.to_json();
        let demands = policy::describe(&policy, &policy_settings).map_err(|fault| {
            config.problem(
                &keys,
                &format!("policy `{}` {fault}", config.mandate.policy),
            )
        })?;

        let roles = || ringfence_agent::roles(&config.roles);
        let is_filled = |role: &Role| roles().any(|(each, _)| each == *role);
        if let Some(role) = needed
            .iter()
            .chain(&demands.roles)
            .find(|role| !is_filled(role))
        {
            let who = if needed.contains(role) {
                "this command".into()
            } else {
                format!("policy `{}`", config.mandate.policy)
            };
            let message = format!(
                "{who} needs a {0}; add `[roles.{0}]` with its `agent` and `model`",
                role_name(*role)
            );
            return Err(config
                .problem(
                    if needed.contains(role) {
                        &["roles"]
                    } else {
                        &keys
                    },
                    &message,
                )
                .into());
        }
        let members = roles().map(|(role, table)| Member::prepare(project, role, table));
        let members = members.collect::<Result<_>>()?;
        let mut crew = Self {
            members,
            policy,
            policy_settings,
            independent: demands.independent,
        };
        if crew.independent {
            crew.keep_families_apart(project)?;
        }
        Ok(crew)
    }

    pub(super) fn roles(&self) -> Vec<Role> {
        self.members.iter().map(|member| member.role).collect()
    }

    pub(super) fn member(&self, role: Role) -> &Member {
        self.members
            .iter()
            .find(|member| member.role == role)
            .expect("only filled roles get turns")
    }

    /// Every model that may be called first, with its role.
    pub(super) fn models(&self) -> impl Iterator<Item = (Role, &Model)> {
        self.members
            .iter()
            .flat_map(|member| member.models().map(|model| (member.role, model)))
    }

    pub(super) fn components(&self) -> impl Iterator<Item = &Source> {
        let agents = self.members.iter().map(|member| member.agent.source());
        [self.policy.source()]
            .into_iter()
            .chain(agents)
            .chain(self.all_models().map(Model::provider))
    }

    fn all_models(&self) -> impl Iterator<Item = &Model> {
        self.models()
            .flat_map(|(_, model)| [model].into_iter().chain(model.fallback()))
    }

    /// The maker of the model that answered as `reply` to a call to the model of this `name`.
    pub(super) fn family_of(&self, name: &str, reply: &str) -> Option<String> {
        self.all_models()
            .find(|model| model.name() == name)?
            .family_as(reply)
    }

    /// Refuses a reviewer of an author's family, and drops any fallback that would make it one.
    fn keep_families_apart(&mut self, project: &Project) -> Result<()> {
        let mut families = Vec::new();
        // The coordinator neither writes nor judges.
        let takes_a_side = |member: &Member| member.role != Role::Coordinator;
        for member in self.members.iter().filter(|member| takes_a_side(member)) {
            let role = role_name(member.role);
            let refuse =
                |message: String| project.config.problem(&["roles", role, "model"], &message);
            if member.model.is_none() {
                return Err(refuse(format!(
                    "the policy compares model families, and the {role} has no `model`"
                ))
                .into());
            }
            for model in member.models() {
                let name = model.name();
                let unknown = || {
                    refuse(format!(
                        "the family of model `{name}` is unknown; set `family` in `[models.{name}]`"
                    ))
                };
                let side = (
                    member.role == Role::Reviewer,
                    model.family().ok_or_else(unknown)?,
                );
                if families.contains(&(!side.0, side.1.clone())) {
                    let message = format!(
                        "the reviewer and an author both have a model by {}; the policy needs different families",
                        side.1
                    );
                    return Err(refuse(message).into());
                }
                families.push(side);
            }
        }
        for member in self
            .members
            .iter_mut()
            .filter(|member| takes_a_side(member))
        {
            let reviews = member.role == Role::Reviewer;
            for model in member.model.iter_mut().chain(&mut member.stronger) {
                match model.fallback().and_then(Model::family) {
                    Some(family) if !families.contains(&(!reviews, family.clone())) => {
                        families.push((reviews, family))
                    }
                    _ => *model = model.clone().without_fallback(),
                }
            }
        }
        Ok(())
    }
}

impl Member {
    fn prepare(project: &Project, role: Role, table: &RoleConfig) -> Result<Self> {
        let keys = ["roles", role_name(role), "agent"];
        let model = |name: &Option<String>| {
            name.as_ref()
                .map(|name| Model::prepare(project, name))
                .transpose()
        };
        let member = Self {
            role,
            agent: project.plugin(Kind::Agent, &table.agent, &keys)?,
            settings: table.settings.to_json(),
            table: table.clone(),
            model: model(&table.model)?,
            stronger: model(&table.escalate)?,
        };
        for escalated in [false, true] {
            ringfence_agent::check(
                &member.agent,
                &member.settings,
                &member.task(role, String::new(), escalated),
            )
            .map_err(|fault| {
                project
                    .config
                    .problem(&keys, &format!("agent `{}` {fault}", table.agent))
            })?;
        }
        Ok(member)
    }

    fn models(&self) -> impl Iterator<Item = &Model> {
        self.model.iter().chain(&self.stronger)
    }

    pub(super) fn model(&self, escalated: bool) -> Option<&Model> {
        self.stronger
            .as_ref()
            .filter(|_| escalated)
            .or(self.model.as_ref())
    }

    pub(super) fn task(&self, role: Role, prompt: String, escalated: bool) -> Task {
        ringfence_agent::task(role, &self.table, self.model(escalated), prompt)
    }
}
