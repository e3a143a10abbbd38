//! The databases that tests need, from a workflow's `services` or a Compose file, and how to start each without a container.

use serde_json::Value;

use crate::ci::Found;
use crate::compose::{Compose, filled_in};
use crate::project_files::{ProjectFiles, file_name};
use crate::shell::Variables;
use crate::workflow::{scalar, variables};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Postgres,
    Mysql,
    Redis,
}

/// What the name of an image holds, for each kind.
const IMAGES: [(&str, Kind); 8] = [
    ("postgres", Kind::Postgres),
    ("postgis", Kind::Postgres),
    ("pgvector", Kind::Postgres),
    ("mysql", Kind::Mysql),
    ("mariadb", Kind::Mysql),
    ("redis", Kind::Redis),
    ("redis-stack", Kind::Redis),
    ("valkey", Kind::Redis),
];

/// One server, as the project describes it.
#[derive(Clone)]
pub(crate) struct Service {
    pub kind: Kind,
    /// Its name as a host among the project's containers.
    pub host: String,
    /// The project's settings call it by that name.
    keeps_its_name: bool,
    /// A package of conda-forge's that its image adds to the server.
    extension: Option<&'static str>,
    pub port: u16,
    user: String,
    password: String,
    database: String,
    /// The variable from which the project takes its address, if nothing else sets that.
    url_variable: Option<&'static str>,
}

/// The services for the tests in this folder. `test` is where the project runs them, and `needs` is the text of its manifests.
pub(crate) fn for_tests(files: &ProjectFiles, test: Option<Found>, needs: &str) -> Vec<Service> {
    if let Some(job) = test.map(|it| it.job).filter(|it| it.names_its_services()) {
        return job.services.clone();
    }
    let needs = needs.to_lowercase();
    let in_folder = |folder: ProjectFiles| {
        Compose::all(&folder).into_iter().find_map(|compose| {
            let Compose {
                path,
                containers,
                known,
            } = &compose;
            let mut services = among(containers, known);
            services.retain(|it| {
                it.kind
                    .drivers()
                    .iter()
                    .any(|driver| needs.contains(driver))
            });
            for service in &mut services {
                let name = if service.kind == Kind::Redis {
                    "REDIS_URL"
                } else {
                    "DATABASE_URL"
                };
                let is_read = known.contains_key(name) || folder.mentions(path, &[name]);
                service.url_variable =
                    (is_read && !folder.mentions(".env", &[name])).then_some(name);
                // Between containers, a server has its usual port whichever one is published.
                let names_it =
                    |(name, value): (&String, &String)| service.on_loopback(name, value) != *value;
                let is_in_a_file = known.iter().any(names_it);
                let is_given = test.iter().flat_map(|it| &it.step.env).any(names_it);
                service.keeps_its_name = is_in_a_file
                    && service
                        .host
                        .chars()
                        .all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
                if is_in_a_file || is_given {
                    service.port = service.kind.port();
                }
            }
            Some(services).filter(|it| !it.is_empty())
        })
    };
    files.upwards().find_map(in_folder).unwrap_or_default()
}

/// The known kinds in a table of containers. `known` fills in their `${NAME}`.
pub(crate) fn among(containers: &Value, known: &Variables) -> Vec<Service> {
    let service = |(host, container): (&String, &Value)| {
        let image = file_name(container["image"].as_str()?)
            .split([':', '@'])
            .next()?;
        let &(image, kind) = IMAGES
            .iter()
            .find(|(name, _)| image == *name || image.strip_suffix("ql") == Some(name))?;
        let mut env = variables(&container["env"]);
        env.extend(variables(&container["environment"]));
        // These go into scripts and SQL as they are.
        let is_plain = |text: &String| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
        };
        let setting = |endings: &[&str]| {
            let named = |ending: &&str| {
                ["POSTGRES_", "MYSQL_", "MARIADB_"]
                    .iter()
                    .find_map(|it| env.get(&format!("{it}{ending}")))
            };
            endings
                .iter()
                .filter_map(named)
                .map(|it| filled_in(it, known))
                .find(is_plain)
        };
        let published = filled_in(&scalar(&container["ports"][0]), known);
        let user = setting(&["USER"]).unwrap_or(
            if kind == Kind::Postgres {
                "postgres"
            } else {
                "root"
            }
            .into(),
        );
        let root_password = setting(&["ROOT_PASSWORD"]).filter(|_| user == "root");
        Some(Service {
            kind,
            host: host.clone(),
            keeps_its_name: false,
            extension: ["pgvector", "postgis"].into_iter().find(|it| *it == image),
            port: published
                .rsplit(':')
                .nth(1)
                .and_then(|it| it.parse().ok())
                .unwrap_or(kind.port()),
            password: root_password.or(setting(&["PASSWORD"])).unwrap_or_default(),
            database: setting(&["DB", "DATABASE"]).unwrap_or(if kind == Kind::Postgres {
                user.clone()
            } else {
                "test".into()
            }),
            user,
            url_variable: None,
        })
    };
    containers
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(service)
        .collect()
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        ["postgres", "mysql", "redis"][self as usize]
    }

    fn port(self) -> u16 {
        [5432, 3306, 6379][self as usize]
    }

    /// What a manifest holds if the project talks to it.
    fn drivers(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &[
                "psycopg", "asyncpg", "postgres", "\"pg\"", "'pg'", "pgx", "lib/pq", "prisma",
            ],
            Self::Mysql => &["mysql", "mariadb", "prisma"],
            Self::Redis => &["redis", "valkey", "bullmq", "sidekiq"],
        }
    }
}

impl Service {
    /// That of its table, which is its name as a host in a jail.
    pub(crate) fn name(&self) -> &str {
        if self.keeps_its_name {
            &self.host
        } else {
            self.kind.name()
        }
    }

    /// Where its programs may be: from conda-forge, or where Debian keeps them.
    fn path(&self) -> String {
        let system =
            ["$(printf :%s /usr/lib/postgresql/*/bin)", ":/usr/sbin", ""][self.kind as usize];
        format!("PATH=~/{}/bin:$PATH{system}", self.kind.name())
    }

    /// The step of setup that fetches the server if the machine lacks it.
    pub(crate) fn setup(&self) -> String {
        let (program, packages) = [
            ("initdb", "postgresql"),
            ("mysqld", "mysql-server mysql-client"),
            ("redis-server", "redis-server"),
        ][self.kind as usize];
        let (name, path) = (self.kind.name(), self.path());
        let fetch = format!("micromamba create -qy -p ~/{name} -c conda-forge {packages}");
        match self.extension {
            Some(extension) => format!("{fetch} {extension}"),
            None => format!(
                "({path}; command -v {program} || {fetch} ||\n  ! echo 'Install {program}, or micromamba to fetch it.')"
            ),
        }
    }

    pub(crate) fn run(&self) -> String {
        let Self {
            port,
            user,
            password,
            database,
            ..
        } = self;
        let start = match self.kind {
            Kind::Postgres => format!(
                "initdb -D $data -U {user} -A trust -E UTF8 --no-sync >/dev/null &&\n\
                echo 'CREATE DATABASE \"{database}\"' | postgres --single -D $data postgres >/dev/null\n\
                postgres -D $data -k $data -p {port} -F"
            ),
            Kind::Mysql => {
                let password = if password.is_empty() {
                    String::new()
                } else {
                    format!(" IDENTIFIED BY '{password}'")
                };
                format!(
                    "cat >$data.sql <<'END'\n\
                    CREATE DATABASE IF NOT EXISTS `{database}`;\n\
                    CREATE USER IF NOT EXISTS '{user}'@'localhost';\n\
                    ALTER USER '{user}'@'localhost'{password};\n\
                    GRANT ALL ON *.* TO '{user}'@'localhost';\n\
                    END\n\
                    options=\"--no-defaults --datadir=$data --innodb-use-native-aio=0\"\n\
                    if command -v mariadbd\n\
                    then mariadb-install-db $options --auth-root-authentication-method=normal --skip-test-db\n\
                    else mysqld $options --initialize-insecure\n\
                    fi && mysqld $options --socket=$data.sock --port={port} --init-file=$data.sql"
                )
            }
            Kind::Redis => format!("redis-server --dir $data --port {port} --save ''"),
        };
        format!("{}\ndata=$(mktemp -d)\n{start}", self.path())
    }

    pub(crate) fn ready(&self) -> String {
        let Self {
            port,
            user,
            password,
            ..
        } = self;
        let ask = match self.kind {
            Kind::Postgres => format!("pg_isready -h 127.0.0.1 -p {port} -U {user}"),
            // After one login, MySQL lets in clients that have neither TLS nor its public key.
            Kind::Mysql => format!(
                "mysqladmin --no-defaults -h 127.0.0.1 -P {port} -u {user} --password={password} ping"
            ),
            Kind::Redis => format!("redis-cli -p {port} ping"),
        };
        format!("{} {ask}", self.path())
    }

    pub(crate) fn variables(&self) -> Variables {
        let Self {
            port,
            user,
            password,
            database,
            ..
        } = self;
        let url = match self.kind {
            Kind::Postgres => format!("postgresql://{user}@127.0.0.1:{port}/{database}"),
            Kind::Mysql => format!("mysql://{user}:{password}@127.0.0.1:{port}/{database}"),
            Kind::Redis => format!("redis://127.0.0.1:{port}"),
        };
        // Clients that name no server would look for a socket, as the jail's user.
        let defaults = [
            ("PGHOST", "127.0.0.1".into()),
            ("PGPORT", port.to_string()),
            ("PGUSER", user.clone()),
        ];
        let defaults = defaults.into_iter().filter(|_| self.kind == Kind::Postgres);
        let all = defaults.chain(self.url_variable.map(|name| (name, url)));
        all.map(|(name, value)| (name.into(), value)).collect()
    }

    /// A variable's value with this service on the loopback, where it names its container or Docker's host.
    pub(crate) fn on_loopback(&self, name: &str, value: &str) -> String {
        let hosts = [&self.host, "host.docker.internal", "172.17.0.1"];
        if hosts.contains(&value) && name.contains("HOST") {
            return "127.0.0.1".into();
        }
        let lead = if value.contains('@') { "@" } else { "//" };
        let ends = hosts.into_iter().flat_map(|it| [(it, ':'), (it, '/')]);
        ends.fold(value.into(), |text, (host, end)| {
            text.replace(
                &format!("{lead}{host}{end}"),
                &format!("{lead}127.0.0.1{end}"),
            )
        })
    }
}
