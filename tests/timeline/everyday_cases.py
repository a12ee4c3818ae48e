"""Secrets as they turn up in an agent's tool calls, and code that only speaks of them.

A case is a shell command or the path of a file that is read, and then its output. `@@` stands
for the secret, `@64` for its base64.
"""

STORES = [
    ("cat .env", "PORT=8080\nMAILER=@@\nDEBUG=true"),
    ("cat api/.env.production", 'export SHOP_UPSTREAM="@@" # rotated'),
    ("cat .env", "# OLD_UPSTREAM=@@\nPORT=1"),
    ("head -5 prod.env && npm test", "UPSTREAM=@@\nTests: 7 passed"),
    ("grep -n MAILER .env", "4:MAILER=@@"),
    ("grep -rn MAILER .", "./src/a.py:3:import mailer\n./.env:4:MAILER=@@"),
    ("grep MAILER .env | cut -d= -f2", "@@"),
    ("tail -n+1 a.txt .env", "==> a.txt <==\nhello\n\n==> .env <==\nMAILER=@@"),
    ("git diff", "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@ -1 +1 @\n-A=1\n+MAILER=@@"),
    ("git show HEAD~1:.env", "MAILER=@@"),
    ("ssh web1 'cat /srv/shop/.env'", "MAILER=@@"),
    ("cat > .env <<'END'\nMAILER=@@\nEND", ""),
    ('echo "MAILER=@@" >> .env.local', ""),
    ("echo -n '@@' > secrets/db", ""),
    (".env", "     1\tPORT=3000\n     2\tMAILER=@@"),
    (".env", "1→MAILER = @@"),
    ("cat '/home/ada/My Shop/.env'", "MAILER=@@"),
    ("awk 'NR>1' .env", "MAILER=@@"),
    ("for f in .env .env.local; do cat $f; done", "MAILER=@@"),
    ("find . -name '.env*' -exec cat {} +", "MAILER=@@"),
    ("ls .env* | xargs cat", "MAILER=@@"),
    ("cat {a.txt,.env}", "MAILER=@@"),
    ("while read l; do echo $l; done < .env", "MAILER=@@"),
    ("python -c \"print(open('.env').read())\"", "MAILER=@@"),
    ("bash -ic 'cat .env'", "MAILER=@@"),
    ("cat <<END\n$(cat .env)\nEND", "MAILER=@@"),
    ("A=1 /usr/bin/env", "MAILER=@@"),
    ("export | grep -i mail", "MAILER=@@"),
    ("prod.tfvars", 'mailer = "@@"'),
    (".dev.vars", "MAILER=@@"),
    ("env | sort", "HOME=/home/ada\nMAILER=@@"),
    ("kubectl exec web -- env", "MAILER=@@"),
    ("export -p", 'declare -x MAILER="@@"'),
    ("printenv MAILER", "@@"),
    ("echo $SHOP_API_KEY", "@@"),
    ('echo "using ${DB_PASS}"', "using @@"),
    ("cat ~/.pgpass", "*:*:*:ada:@@"),
    ("cat ~/.netrc", "machine a.test\n  login ada\n  password @@"),
    ("cat ~/.aws/credentials", "[default]\nregion = eu-west-1\nx_other = @@"),
    ("cat config/master.key", "@@"),
    ("cat /run/secrets/db", "@@"),
    ("cat ~/.vault-token", "@@"),
    ("cat .htpasswd", "ada:@@"),
    ("config/secrets.yml", "1\tproduction:\n2\t  mailer: @@"),
    ("cat credentials.json", '{"installed":{"project":"shop","other":"@@"}}'),
    ("kubectl get secret db -o yaml", "apiVersion: v1\ndata:\n  dsn2: @64\nkind: Secret"),
    ("kubectl get secret db -o jsonpath='{.data.x}' | base64 -d", "@@"),
    (
        "kubectl get secret db -o json",
        '{\n  "data": {\n    "x": "@64"\n  },\n  "kind": "Secret"\n}',
    ),
    ("helm template .", "kind: ConfigMap\n---\nkind: Secret\ndata:\n  mailer: @64\n---\nkind: Pod"),
    ("k8s/db.yaml", "1\tkind: Secret\n2\tstringData:\n3\t  mailer: @@\n4\t  b: |\n5\t    @@"),
    ("git diff k8s", "@ -3,2 +3,2 @\n stringData:\n-  mailer: old\n+  mailer: @@"),
    ("vault kv get kv/shop", "==== Data ====\nKey      Value\n---      -----\nmailer   @@"),
    ("vault kv get -field=mailer kv/shop", "@@"),
    ("vault operator init", "Unseal Key 1: @@\n\nInitial Root Token: @@"),
    ("aws secretsmanager get-secret-value --secret-id a", '{"SecretString": "{\\"a\\":\\"@@\\"}"}'),
    ("aws ssm get-parameter --name /a --with-decryption", '{\n  "Value": "@@",\n  "Version": 1\n}'),
    ("aws sts get-session-token --output text", "CREDENTIALS\tid\t2026-01-01\t@@"),
    ("az keyvault secret show -n a", '{\n  "value": "@@"\n}'),
    ("gcloud secrets versions access latest --secret=a", "@@"),
    ("heroku config -a shop", "=== shop Config Vars\nMAILER: @@"),
    ("doppler secrets", "│ NAME   │ VALUE │\n│ MAILER │ @@ │"),
    ("op read op://a/b/c", "@@"),
    ("gh auth token", "@@"),
    ("openssl rand -hex 16", "@@"),
    ("terraform output -raw db_password", "@@"),
    ("jq -r .api_key settings.json", "@@"),
    ("redis-cli config get requirepass", "requirepass\n@@"),
]

NAMED = [
    ("deploy.yaml", "7\t  - name: SMTP_PASS\n8\t    value: @@"),
    ("grep -rn -A1 SMTP k8s", "k8s/a.yaml:7:  - name: SMTP_PASS\nk8s/a.yaml-8-    value: @@"),
    ("diff a b", "3c3\n>   - name: SMTP_PASS\n>     value: '@@'"),
    ("docker compose logs", "db-1  | root password:\ndb-1  |   @@"),
    ("values.yaml", "1\tauth:\n2\t  rootPassword: >-\n3\t    @@\n4\tport: 1"),
    ("values.yaml", "api_keys:\n  - @@\n  - @@"),
    ("compose.yml", '    command: ["redis-server", "--requirepass", "@@"]'),
    ("compose.yml", "    args:\n      - --db-password\n      - @@"),
    ("compose.yml", "      - DB_PASSWORD=${DB_PASSWORD:-@@}"),
    ("redis.conf", "port 6379\nrequirepass @@"),
    ("nginx.conf", '    proxy_set_header Authorization "Bearer @@";'),
    ("app.properties", "mail.smtp.pw=@@"),
    ("Web.config", '<add key="ApiKey" value="@@" />'),
    ("context.xml", '<Resource username="app" password="@@" />'),
    ("Info.plist", "<key>ApiToken</key>\n<string>@@</string>"),
    ("main.tf", 'variable "db_password" {\n  type    = string\n  default = "@@"\n}'),
    ("a.py", "KEY = os.environ.get('SHOP_SECRET', '@@')"),
    ("a.py", 'parser.add_argument("--token", default="@@")'),
    ("a.py", 'smtp.login("ada@a.test", "@@")'),
    ("a.py", 'requests.get(url, auth=HTTPBasicAuth("ada", "@@"))'),
    ("a.py", 'SECRET_KEY = (\n    "@@"\n)'),
    ("a.py", 'if password == "@@":'),
    ("a.js", "const key = process.env.JWT_SECRET || '@@';"),
    ("a.js", "jwt.sign({ id }, '@@');"),
    ("a.ts", "await page.getByLabel('Password').fill('@@');"),
    ("a.ts", "await page.fill('#password', '@@');"),
    ("a.rb", 'ENV.fetch("API_TOKEN") { "@@" }'),
    ("A.java", 'DriverManager.getConnection(url, "ada", "@@");'),
    ("A.java", 'source.setPassword("@@");'),
    ("A.java", '@Value("${db.password:@@}")'),
    ("a.go", 'const apiKey string = "@@"'),
    ("a.go", 'req.SetBasicAuth("ada", "@@")'),
    ("a.go", 'var jwtKey = []byte("@@")'),
    ("a.rs", 'const API_KEY: &str = "@@";'),
    ("a.c", '#define WIFI_PASSWORD "@@"'),
    ("a.php", "define('AUTH_SALT', '@@');"),
    ("a.php", "new PDO($dsn, 'ada', '@@');"),
    ("seed.sql", "INSERT INTO users (name, password) VALUES ('ada', '@@'), ('bo', '@@');"),
    ("users.csv", "name,password,role\nada,@@,admin\nbo,@@,user"),
    ("psql -c 'table users'", " id | password | role\n----+----------+-----\n  1 | @@ | admin"),
    ("./list", "NAME    TOKEN    AGE\nci      @@    3d"),
    ("./show", "user        ada\npassword    @@"),
    ("NOTES.md", "| Service | Password |\n|---|---|\n| db | `@@` |"),
    ("NOTES.md", "- **Password:** @@"),
    ("./setup", "The admin password is @@."),
    ("./setup", "Password for ada was reset to '@@'"),
    ("./setup", "Use @@ as the password when you sign in"),
    ("./setup", "Your new API key (shown once):\n\n    @@\n"),
    ("./setup", "Generated security password: @@"),
    ("curl -s /keys", '{"id": 4, "key": "@@"}'),
    ("curl -s /login", '{"session": "@@"}'),
    ("./run", "dial app:@@@tcp(db:3306)/shop"),
    ("./run", "jdbc:oracle:thin:ada/@@@db:1521:x"),
    ("./run", "Host=db;User Id=ada;Password=@@;Pooling=true"),
    ("./run", "POST https://hooks.zapier.com/hooks/catch/1/@@"),
    ("./snapshot", '- textbox "Password" [ref=e6]: @@'),
    ("printf '%s' '@@' | gh auth login --with-token", ""),
    ("echo '@@' | sudo -S ls", ""),
    ("echo 'ada:@@' | chpasswd", ""),
    ("docker login -u ada --password-stdin <<< '@@'", ""),
    ("mysql -e \"alter user a identified with mysql_native_password by '@@'\"", ""),
    ("keytool -genkey -keypass '@@' -alias a", ""),
    ("openssl pkcs12 -export -passout 'pass:@@'", ""),
    ("htpasswd -bc users ada '@@'", ""),
    ("ldapsearch -D cn=admin -w '@@' -b dc=a", ""),
    ("sqlcmd -S db -U sa -P '@@'", ""),
    ("rabbitmqctl add_user ada '@@'", ""),
    ("kubectl create secret generic a --from-literal=mailer='@@'", ""),
    ("aws secretsmanager create-secret --name a --secret-string '@@'", ""),
    ("az keyvault secret set --name a --value '@@'", ""),
    ("vault kv put kv/shop mailer='@@'", ""),
    ("sqlite3 a.db 'select name, password from users'", "ada|@@"),
    ("./mail", "https://a.test/account/reset/@@"),
    ("./dump", '["password"]=>\n  string(12) "@@"'),
    ("./reset-password ada", "Done.\n@@"),
    ("a.exp", 'expect "password:"\nsend "@@"'),
    ("NOTES.md", "Log in with admin / @@"),
    ("unzip -P '@@' a.zip", ""),
    ("T='@@'; curl -H \"Authorization: Bearer $T\" a.test", ""),
    ("sed -i 's|<api-key>|@@|' a.conf", ""),
    ("openssl pkcs12 -passin 'pass:two @@'", ""),
    ('nmcli dev wifi connect Lab password "two @@"', ""),
    ("a.py", "User.objects.create_superuser('ada', 'ada@a.test', '@@')"),
    ("a.service", 'Environment="BORG_PASSPHRASE=two @@" "A=b"'),
    ("git diff --word-diff", "password = [-old-]{+@@+}"),
    ("./describe", '{\n  "value": "@@",\n  "name": "DB_PASSWORD"\n}'),
    ("redis-cli AUTH '@@'", ""),
]

CODE = """\
self.api_key = api_key
self._token = token or os.environ["API_TOKEN"]
password = getpass.getpass("Password: ")
client = Client(api_key=settings.API_KEY, token=token)
def sign(secret: bytes, token: Token | None = None) -> str:
    password: SecretStr
headers["Authorization"] = f"Bearer {token}"
TOKEN_HEADER = "X-Api-Token"
raise ValueError("invalid token: expired")
for _, secret := range secrets {
if auth := request.Auth; auth != nil {
return fmt.Errorf("read password: %w", err)
    Secret: options.Secret,
tokenWeight := 0.25
KindPassword FieldKind = "password"
// Missing token: ask for another
const token = await fetchToken(user);
const { password, ...rest } = req.body;
  apiKey: process.env.OPENAI_API_KEY,
  password: z.string().min(8),
  credentials: "include",
  accessToken?: string;
let secret = std::env::var("SECRET")?;
private final String password = config.getPassword();
$token = $this->tokens->next();
const token = `${header}.${payload}.${signature}`
help := "usage: shop --token TOKEN"
"js-tokens": "^4.0.0",
"integrity": "sha256-Xk29QmB7vLp4TzR8wNc5HdY3jFs6GuA1/bE0rVq+oZ4=",
golang.org/x/oauth2 v0.21.0 h1:bE0rVq+oZ4Xk29QmB7vLp4TzR8wNc5HdY3jFs6GuA1k=
3f118f9a41c07be2d95a6c8e0b7d4f21a9c3e5d7 Refresh the token before it expires
request 3e9609dc-99c1-44fa-89e5-1fa14c9a6a62 had no password
replaced by new session 3e9609dc-99c1-44fa-89e5-1fa14c9a6a62
.expect('ETag', 'W/"3e7-Xk29QmB7vLp4TzR8wNc5HdY3jFs"')
pod/auth-service-7d9f8b6c5d-x2k9q restarted
/usr/lib/x86_64-linux-gnu/libpasswdqc.so.1.4.0
"tool_use_id": "toolu_01XyZk29QmB7vLp4TzR8wNc5"
ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
new XMLHttpRequestEventTargetX509Verifier()
"""
