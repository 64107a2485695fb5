package secret

// issuedPrefixes start the tokens of further services. Many also start ordinary
// names, so they count only before text that looks generated. The list was checked
// against the rules of betterleaks 1.10.1 (https://github.com/betterleaks/betterleaks).
var issuedPrefixes = []shape{
	{"A3-", 30}, {"aact_hmlg_", 20}, {"aact_prod_", 20}, {"ABIA", 16}, {"ABSK", 100}, {"ACCA", 16}, {"AIK_CI_", 20},
	{"AIK_SECRET_", 40}, {"AKCp", 60}, {"API-", 26}, {"api_live.", 20}, {"api_live_ca.", 20}, {"api_live_us.", 20},
	{"api_org_", 34}, {"apify_api_", 30}, {"apk_", 80}, {"apk_user_", 80}, {"AQ.Ab8RN6", 40}, {"AstraCS:", 20}, {"ATAT", 100},
	{"BBDC-", 32}, {"bedrock-api-key-", 28}, {"bkua_", 40}, {"bkaa_", 40}, {"bkar_", 40}, {"bkct_", 40}, {"bkpt_", 40}, {"BSA", 24}, {"EAAA", 56},
	{"CCDB1_", 40}, {"CCIPAT_", 40}, {"cfat_", 40}, {"cfut_", 40},
	{"CLOJARS_", 60}, {"cmVmd", 59}, {"cnvca", 50}, {"cog_", 52}, {"configcat-sdk-1/", 40}, {"csa_", 36}, {"csk-", 40},
	{"dapi", 32}, {"dckr_oat_", 27}, {"dckr_pat_", 27}, {"ddp_", 36}, {"doo_v1_", 64}, {"dop_v1_", 64}, {"dor_v1_", 64},
	{"dp.pt.", 40}, {"dp.st.", 40}, {"dt0c01.", 80}, {"duffel_live_", 40}, {"duffel_test_", 40}, {"dvc_server_", 8}, {"EAAC", 100},
	{"EAAM", 100}, {"essu_", 60}, {"eyJrIjoi", 40}, {"eyJtaXJv", 30}, {"EZAK", 54}, {"EZTK", 54}, {"figd_", 38}, {"fio-u-", 64},
	{"FLWSECK-", 32}, {"FLWSECK_TEST-", 12}, {"fm2_", 80}, {"glagent-", 50}, {"glc_", 40}, {"glcbt-", 20}, {"gldt-", 20},
	{"glffct-", 20}, {"glft-", 20}, {"glimt-", 25}, {"gloas-", 64}, {"glptt-", 40}, {"glrt-", 20}, {"glsa_", 40}, {"glsoat-", 20},
	{"GR1348941", 20}, {"gsk_", 48}, {"HRKU-", 36}, {"hvb.", 100}, {"hvs.", 24}, {"ico-", 32}, {"ion_", 42}, {"lin_api_", 40},
	{"lip_", 16}, {"llx-", 44}, {"lsv2_pt_", 40}, {"lsv2_sk_", 40}, {"mdb_sa_sk_", 40}, {"mercury_production_", 40},
	{"mergify_application_key_", 40}, {"mlsn.", 30}, {"napi_", 64}, {"ntn_", 46}, {"nvapi-", 60}, {"nyk_", 60}, {"ops_eyJ", 100},
	{"os_v2_app_", 100}, {"os_v2_org_", 100}, {"oy2", 43}, {"p8e-", 32}, {"pat.", 60}, {"pcsk_", 60}, {"pdl_live_apikey_", 50},
	{"persona_production_", 20}, {"phx_", 41}, {"pina_", 20}, {"PMAK-", 59}, {"pnu_", 36}, {"polar_at_", 20}, {"polar_oat_", 20},
	{"polar_pat_", 20}, {"pplx-", 48}, {"prf_", 20}, {"pscale_oauth_", 32}, {"pscale_pw_", 32}, {"pscale_tkn_", 32}, {"pul-", 40},
	{"r8_", 37}, {"ramp_sec_", 48}, {"rdme_", 70}, {"re_", 33}, {"rk_prod_", 10}, {"rnd_", 28}, {"rootly_", 64}, {"rpa_", 30},
	{"rubygems_", 48}, {"s-s4t2af-", 64}, {"s-s4t2ud-", 64}, {"samsara_api_", 26}, {"sat.", 60}, {"sb_secret_", 31}, {"sbp_", 40},
	{"SG.", 60}, {"sgp_", 40}, {"sha256~", 43}, {"shippo_live_", 40}, {"shippo_test_", 40}, {"shpat_", 32}, {"shpca_", 32},
	{"shppa_", 32}, {"shpss_", 32}, {"sk_car_", 20}, {"sk_prod_", 10}, {"sm_aat_", 16}, {"sm_pat_", 16}, {"sm_sat_", 16},
	{"sntrys_", 60}, {"sntryu_", 64}, {"sq0atp-", 22}, {"sq0csp-", 22}, {"SWMKEY-1-", 40}, {"SWMTKN-1-", 50}, {"tgp_v1_", 43},
	{"tk-us-", 48}, {"tskey-", 24}, {"tss_", 20}, {"ucat_", 24}, {"unkey_", 20}, {"v1.0-", 160}, {"vca_", 56}, {"vci_", 56},
	{"vck_", 56}, {"vcp_", 56}, {"vcr_", 56}, {"vtwn_", 20}, {"waka_", 36}, {"wandb_v1_", 77}, {"wrka", 80}, {"xai-", 70}, {"xkeysib-", 64},
	{"xnd_production_", 56}, {"xoxc-", 60}, {"xoxd-", 100}, {"xoxe.", 100}, {"xoxo-", 10}, {"zpka_", 40},
}
