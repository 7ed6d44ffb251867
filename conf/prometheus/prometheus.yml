# Scrapes a weft master. Make the token with:
#   weft token create prometheus --role monitor > weft.token
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: weft
    scrape_interval: 15s
    authorization:
      credentials_file: weft.token
    static_configs:
      - targets: ["127.0.0.1:8088"]
    # For a master on another host, copy status-cert.pem from its state directory, and add:
    # scheme: https
    # tls_config:
    #   ca_file: status-cert.pem
