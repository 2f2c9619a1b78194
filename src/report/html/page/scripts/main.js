import { loadReport } from "./data.js";
import { setUpFilters } from "./filters.js";
import { setUpKeys } from "./keys.js";
import { startRouting } from "./route.js";
import { restoreTheme } from "./theme.js";
import { setUpFrame, showPage } from "./views.js";

restoreTheme();
loadReport();
setUpFrame();
setUpFilters();
setUpKeys();
startRouting(showPage);
